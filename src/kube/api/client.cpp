#include "kube/api/client.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "kube/api/curl.hpp"
#include "kube/text.hpp"

namespace ecache::kube::api {
namespace {

constexpr std::size_t kMaxWrites = 16, kMaxPosted = 32, kMaxReplyBytes = std::size_t{1} << 30U;
constexpr auto kRequestTime = 30s;

bool is_loopback(const std::string& server) {
  const std::size_t start = server.find("//") + 2;
  if (server.find('@') != std::string::npos) return false;
  const std::string host = server.substr(start, server.find_first_of(":/", start) - start);
  in_addr address{};
  return host == "localhost" || server.substr(start).starts_with("[::1]") ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

std::size_t receive(const char* bytes, std::size_t /*one*/, std::size_t size, void* reply) {
  return static_cast<Reply*>(reply)->body.append(bytes, size).size() <= kMaxReplyBytes ? size : 0;
}

int count_send(void* reply, char* /*remote*/, char* /*local*/, int /*remote_port*/, int /*local_port*/) {
  ++static_cast<Reply*>(reply)->sends;
  return CURL_PREREQFUNC_OK;
}

// The API server explains itself in a Status object. A proxy may send anything.
std::string complaint(const Reply& reply) {
  simdjson::dom::parser parser;
  std::string_view message;
  if (parser.parse(reply.body)["message"].get(message) != simdjson::SUCCESS) message = reply.body;
  return fmt::format("{} {}", reply.status, message);
}

}  // namespace

struct Client::Transfer {
  Request request;
  Reply reply;
  bool dropped = false;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, LIBCURL(slist_free_all)};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{nullptr, LIBCURL(easy_cleanup)};

  long info(CURLINFO which) const {
    long value = 0;
    LIBCURL(easy_getinfo)(easy.get(), which, &value);
    return value;
  }
};

Client::Client(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  std::string& server = endpoint_.server;
  while (server.ends_with('/')) server.pop_back();
  const bool plain = server.starts_with("http://");
  if (!plain && !server.starts_with("https://")) throw InputError("--server must be an https:// or http:// URL");
  loopback_ = is_loopback(server);
  read_token();
  if (!endpoint_.token_file.empty() && token_.empty()) throw InputError(endpoint_.token_file + ": no token to read");
  if (plain && !loopback_ && !token_.empty()) throw InputError("--token-file needs https://, but for loopback");
  if (LIBCURL(global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK) multi_ = LIBCURL(multi_init)();
  if (multi_ == nullptr) throw std::runtime_error("libcurl did not start");
}

Client::~Client() {
  for (const auto& [easy, transfer] : running_) LIBCURL(multi_remove_handle)(multi_, easy);
  LIBCURL(multi_cleanup)(multi_);
}

// A file that is missing or empty is taken to be in mid-rotation, and the last token stands.
void Client::read_token() {
  if (std::string word; !endpoint_.token_file.empty() && std::ifstream(endpoint_.token_file) >> word) token_ = word;
}

void Client::send(Request request) {
  const auto transfer = std::make_shared<Transfer>();
  transfer->request = std::move(request);
  transfer->request.body.empty() ? start(transfer) : queued_.push_back(transfer);
}

void Client::start(const TransferPtr& transfer) {
  const Request& request = transfer->request;
  read_token();
  curl_slist* headers = nullptr;
  const auto header = [&](const std::string& line) { headers = LIBCURL(slist_append)(headers, line.c_str()); };
  header("Accept: application/json");
  if (!token_.empty()) header("Authorization: Bearer " + token_);
  const bool patch = std::string_view(request.method) == "PATCH";
  header(patch ? "Content-Type: application/strategic-merge-patch+json" : "Content-Type: application/json");
  transfer->headers.reset(headers);
  transfer->easy.reset(LIBCURL(easy_init)());

  // libcurl's defaults verify the certificate and its name, and follow no redirect.
  const auto set = [&](CURLoption option, auto value) {
    const CURLcode result = LIBCURL(easy_setopt)(transfer->easy.get(), option, value);
    if (result != CURLE_OK) throw std::runtime_error(fmt::format("libcurl: {}", LIBCURL(easy_strerror)(result)));
  };
  set(CURLOPT_URL, (endpoint_.server + request.path).c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method);
  if (!request.body.empty()) set(CURLOPT_POSTFIELDS, request.body.c_str());
  set(CURLOPT_HTTPHEADER, headers);
  set(CURLOPT_USERAGENT, "ecache");
  if (!endpoint_.ca_file.empty()) {
    set(CURLOPT_CAINFO, endpoint_.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (loopback_) set(CURLOPT_PROXY, "");
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});  // A connection each, so one that dies takes no others along.
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
  set(CURLOPT_TIMEOUT, long{(request.line ? kWatchTime + kRequestTime : kRequestTime).count()});
  set(CURLOPT_WRITEFUNCTION, &receive);
  set(CURLOPT_WRITEDATA, &transfer->reply);
  set(CURLOPT_PREREQFUNCTION, &count_send);
  set(CURLOPT_PREREQDATA, &transfer->reply);
  LIBCURL(multi_add_handle)(multi_, transfer->easy.get());
  running_.emplace(transfer->easy.get(), transfer);
}

void Client::pass_lines(Transfer& transfer) {
  std::string& body = transfer.reply.body;
  if (!transfer.request.line || body.empty() || transfer.info(CURLINFO_RESPONSE_CODE) != 200) return;
  std::size_t start = 0;
  for (std::size_t end = 0; !transfer.dropped && (end = body.find('\n', start)) != std::string::npos; start = end + 1) {
    if (end > start) transfer.dropped = !transfer.request.line(std::string_view(body).substr(start, end - start));
  }
  body.erase(0, start);
}

void Client::finish(const TransferPtr& transfer, int result) {
  Reply& reply = transfer->reply;
  reply.status = result == CURLE_OK ? transfer->info(CURLINFO_RESPONSE_CODE) : 0;
  curl_off_t retry_after = 0;
  LIBCURL(easy_getinfo)(transfer->easy.get(), CURLINFO_RETRY_AFTER, &retry_after);
  LIBCURL(multi_remove_handle)(multi_, transfer->easy.get());
  running_.erase(transfer->easy.get());
  transfer->easy.reset();

  const std::chrono::seconds pause(std::clamp<curl_off_t>(retry_after, reply.status == 429 ? 1 : 0, 600));
  if (reply.status == 429) {
    const std::string& path = transfer->request.path;
    log(fmt::format("{}: 429; trying again in {} s", path.substr(0, path.find('?')), pause.count()));
    reply = {.sends = reply.sends - 1, .body = {}, .why = {}};
    return after(pause, [this, transfer] { start(transfer); });
  }
  if (!reply.ok()) {
    reply.why = reply.status == 0 ? LIBCURL(easy_strerror)(static_cast<CURLcode>(result)) : complaint(reply);
    if (!token_.empty()) boost::replace_all(reply.why, token_, "(token)");  // Should the server repeat it.
    reply.why.resize(std::min<std::size_t>(reply.why.find_last_not_of('\n') + 1, 500));
  }
  after(reply.ok() ? 0s : pause, [this, transfer] {
    writes_ -= transfer->request.body.empty() ? 0 : 1;
    transfer->request.done(transfer->reply);
  });
}

void Client::post(Task task) {
  std::unique_lock lock(mutex_);
  taken_.wait(lock, [&] { return closed_ || posted_.size() < kMaxPosted; });
  if (closed_) return;
  posted_.push_back(std::move(task));
  if (posted_.size() == 1) LIBCURL(multi_wakeup)(multi_);
}

void Client::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  taken_.notify_all();
}

void Client::run_tasks() {
  while (!timers_.empty() && timers_.begin()->first <= Clock::now()) timers_.extract(timers_.begin()).mapped()();
  std::vector<Task> tasks;
  if (queued_.size() < kMaxWrites) {
    const std::lock_guard lock(mutex_);
    tasks.swap(posted_);
    taken_.notify_all();
  }
  for (const Task& task : tasks) task();
}

void Client::run(int stop) {
  for (curl_waitfd stopped{stop, CURL_WAIT_POLLIN, 0}; stopped.revents == 0;) {
    int count = 0;
    LIBCURL(multi_perform)(multi_, &count);
    std::map<TransferPtr, int> finished;
    for (const auto& [easy, transfer] : running_) {
      pass_lines(*transfer);
      if (transfer->dropped) finished[transfer] = CURLE_OK;
    }
    while (const CURLMsg* message = LIBCURL(multi_info_read)(multi_, &count)) {
      finished[running_.at(message->easy_handle)] = message->data.result;
    }
    for (const auto& [transfer, result] : finished) finish(transfer, result);
    run_tasks();
    for (; !queued_.empty() && writes_ < kMaxWrites; ++writes_, queued_.pop_front()) start(queued_.front());

    const Clock::duration wait = timers_.empty() ? 1h : timers_.begin()->first - Clock::now();
    const auto millis = std::max(std::chrono::ceil<std::chrono::milliseconds>(wait), 0ms).count();
    if (LIBCURL(multi_poll)(multi_, &stopped, 1, static_cast<int>(millis), nullptr) != CURLM_OK) {
      throw std::runtime_error("libcurl cannot wait for its connections");
    }
  }
}

std::string escaped(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> url(
      LIBCURL(easy_escape)(nullptr, std::string(text).c_str(), static_cast<int>(text.size())), LIBCURL(free));
  return url.get();
}

void log(std::string_view text) { std::fputs(("ecache: " + printable(text) + '\n').c_str(), stderr); }

}  // namespace ecache::kube::api
