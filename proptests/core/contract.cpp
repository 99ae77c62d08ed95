// A right profile with every member that a profile may have. contract_test.py makes one mistake at a time in it.
#include "core/scheduler.hpp"

using namespace ecache;

namespace contract {

struct Job : PodBase {
  int cores = 1;
  bool operator==(const Job&) const = default;
};

struct Busy : NodeFacet<int> {};
struct Rack : NodeFacet<std::string> {};
struct Teams : NodeFacet<int, true> {};
struct Quotas : ClusterFacet<int, int> {};
struct Prices : ClusterFacet<int, int> {};
struct TeamIndex : IndexFacet {};

struct Filter {
  static constexpr auto kName = "Filter";
  static constexpr std::array kReasons{"busy"};
  static constexpr std::array kOptional{"kJoinsPrevious", "Narrow", "narrows", "topics", "only_node"};
  static constexpr bool kJoinsPrevious = true;
  using Narrow = List<Shrank<Teams>>;
  using Key = int;
  static std::optional<int> key(const Job& job, View<Quotas> site) { return site.get<Quotas>(job.cores); }
  static bool narrows(int quota) { return quota > 0; }
  static std::string only_node(int /*quota*/) { return ""; }
  static std::vector<Topic> topics(int quota) { return {topic_of(quota)}; }
  static bool refuses(int quota, View<Teams> host) { return host.get<Teams>() > quota; }
};

struct Score {
  static constexpr auto kName = "Score";
  static constexpr int kWeight = 2;
  static constexpr std::array kOptional{"normalise"};
  using Key = NoKey;
  static std::optional<NoKey> key(const Job& /*job*/) { return NoKey{}; }
  static int score(NoKey /*none*/, View<Busy> host) { return host.get<Busy>(); }
  static int normalise(int raw, Range range) { return range.high - raw; }
};

struct ByRack {
  using Key = NoKey;
  static Domain domain(NoKey /*none*/, View<Rack> host) { return {host.get<Rack>()}; }
};

struct Anywhere {
  using Key = NoKey;
  static NoKey key_in(int /*team*/) { return {}; }
  static bool refuses(NoKey /*none*/, View<> /*host*/) { return false; }
};

struct TeamSize {
  static constexpr std::array kOptional{"topics", "Index", "Eligibility"};
  using Topology = ByRack;
  using Index = TeamIndex;
  using Eligibility = Anywhere;
  using Key = int;
  static std::vector<Topic> topics(int team) { return {topic_of(team)}; }
  static int count(int /*team*/, View<Teams> host) { return host.get<Teams>(); }
};

struct BusyCores {
  static constexpr std::array kOptional{"Eligibility"};
  using Topology = ByRack;
  using Eligibility = Anywhere;
  using Key = int;
  static int count(int /*team*/, View<Busy> host) { return host.get<Busy>(); }
};

struct Term {
  int tally;
  NoKey topology;
  bool operator==(const Term&) const = default;
  friend std::size_t hash_value(const Term& term) { return term.tally; }
};

struct TallyFilter {
  static constexpr auto kName = "TallyFilter";
  using Tally = TeamSize;
  using Key = std::vector<Term>;
  static Key key(const Job& job) { return {{job.cores, {}}}; }
  static int figure(const Term& /*term*/, const auto& totals) { return totals.least(); }
  static bool refuses(int least, Place<int> host) { return host.sum > least; }
  static std::string reason(const Key& /*terms*/, int /*bit*/) { return "crowded"; }
};

struct TallyScore {
  static constexpr auto kName = "TallyScore";
  static constexpr int kWeight = 1;
  using Tally = BusyCores;
  using Key = std::vector<Term>;
  static Key key(const Job& job) { return {{job.cores, {}}}; }
  static int figure(const Term& /*term*/, const auto& totals) { return totals.domains(); }
  static double score(int domains, Place<int> host) { return domains * host.sum; }
  static int raw(const Key& /*terms*/, double sum) { return static_cast<int>(sum); }
};

struct Bump {
  static constexpr std::array kOptional{"protect", "is_leaving", "only_helps", "resolvable"};
  using Key = int;
  static std::optional<int> key(const Job& job) { return job.priority; }
  static bool may_evict(int priority, const Job& other) { return other.priority < priority; }
  static std::size_t cost(std::span<const Victim<Job>> victims) { return victims.size(); }
  static void protect(int /*priority*/, std::span<Victim<Job>> /*candidates*/, View<Quotas> /*site*/) {}
  static bool is_leaving(const Job& job) { return job.cores == 0; }
  static bool only_helps(int /*priority*/) { return true; }
  static bool resolvable(int /*priority*/, std::string_view /*rule*/, int /*bits*/, View<> /*host*/) { return true; }
};

struct Profile {
  static constexpr std::array kOptional{"Reservation", "Preemption", "nominate", "weights"};
  using Pod = Job;
  using Facets = List<Busy, Rack, Teams, Quotas, Prices, TeamIndex>;
  using Filters = List<Filter, TallyFilter>;
  using Scores = List<Score, TallyScore>;
  using Reservation = int;
  using Preemption = Bump;
  static void nominate(Editor<Facets>& /*edit*/, const Job& /*job*/, int /*sign*/) {}
  static std::vector<int> weights(const Job& /*job*/) { return {}; }
  static void move(auto& edit, Slot host, const auto& /*before*/, const auto& after) {
    edit.template set<Busy>(host, after ? 1 : 0);
  }
  static int reserve(auto& /*edit*/, const auto& /*job*/, Slot /*host*/) { return 1; }
  static void release(auto& /*edit*/, int /*reservation*/) {}
};

}  // namespace contract

int main() {
  Scheduler<contract::Profile> scheduler;
  scheduler.remove("job");
  scheduler.step();
}
