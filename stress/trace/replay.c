// Replays the holds that record.cpp prints against spec/protocol.m, which murphi2c has turned into protocol.c.
//
// This file has none of the protocol's logic. It says which rule a hold of each shape may be, and which of the model's
// variables each observation must equal. The model makes choices that cannot be seen at once, such as which sleeper
// wakes, so this keeps every state that explains the trace so far. A hold that leaves none is not in the model.
#include <protocol.c>

enum { kWriter = 3, kThreads = 3, kMostStates = 4096, kMostRules = 64 };

// ci/model/murphi.py defines MODEL_VARIABLES and MODEL_INVARIANTS from the model's text.
#define VARIABLES(X) MODEL_VARIABLES(X) X(owes)
#define FIELD(name) __typeof__(name) name;
#define SAVE(name) memcpy(&saved.variables.name, &name, sizeof name);
#define LOAD(name) memcpy(&name, &from->variables.name, sizeof name);

// The thread's next hold of the writers' lock does nothing that the model has: it drops a snapshot, or ends a sleep.
static bool owes[kThreads];
static uint64_t fired;  // A bit for each rule on the way here.

typedef struct {
  struct __attribute__((packed)) {
    VARIABLES(FIELD)
  } variables;
  uint64_t fired;
} Saved;

static struct {
  int thread;
  char shape[64], event[16];
  int subject, evaluated[2], pod, node, evicts, decided, committed;
} hold;

static Saved states[kMostStates], next[kMostStates];
static int state_count, next_count;
static const char* rule_names[kMostRules];
static long runs_with[kMostRules];

static void load(const Saved* from) {
  VARIABLES(LOAD)
  fired = from->fired;
}

// A rule counts as reached only if every explanation has it.
static void keep(void) {
  if (!(MODEL_INVARIANTS)) return;
  events = 0;  // A run may have more than a search could.
  Saved saved = {.fired = fired};
  VARIABLES(SAVE)
  for (int i = 0; i < next_count; ++i) {
    if (memcmp(&next[i].variables, &saved.variables, sizeof saved.variables) != 0) continue;
    next[i].fired &= fired;
    return;
  }
  if (next_count == kMostStates) error("too many states explain the trace");
  next[next_count++] = saved;
}

static void advance(void) {
  memcpy(states, next, next_count * sizeof(Saved));
  state_count = next_count;
  next_count = 0;
}

static bool note(const char* rule) {
  int i = 0;
  while (rule_names[i] != NULL && strcmp(rule_names[i], rule) != 0) ++i;
  rule_names[i] = rule;
  fired |= (uint64_t)1 << i;
  return true;
}

// Fires the rule if its guard holds, and says whether it did.
#define FIRE(rule, ...) (guard_##rule(__VA_ARGS__) && (rule_##rule(__VA_ARGS__), note(#rule)))

static bool is(const char* shape) { return strcmp(hold.shape, shape) == 0; }

static int sleepers(void) {
  int count = 0;
  for (Worker w = 0; w < WORKERS; ++w) {
    count += w != hold.thread && (threads.data[w].step == drowsy || threads.data[w].step == asleep);
  }
  return count;
}

static bool event(Worker wakes) {
#define EVENT(name, rule) (strcmp(hold.event, name) == 0 && FIRE(rule, hold.subject, wakes))
  return is("W(1)") &&
         (EVENT("toggle", open_or_close_a_node) || EVENT("bind", put_a_bound_pod) || EVENT("put", put_a_pending_pod) ||
          EVENT("forget", forget) || EVENT("rekey", change_what_a_key_reads) || EVENT("delete", delete)) &&
         now.tick == hold.committed;
}

static bool take(Local* me, Ours preferred) {
  const int before = sleepers();
  if (!FIRE(take_a_class, preferred, hold.thread)) return false;
  owes[hold.thread] = me->step == drowsy;
  const bool signals_agree =
      strchr(hold.shape, '*') != NULL ? me->step != drowsy && sleepers() == 0 : sleepers() == before;
  return signals_agree && hold.pod == (me->step == drowsy ? -1 : me->pod);
}

static bool release(Local* me) {
  const Local was = *me;
  for (Kind k = room; k <= tally; ++k) {
    const Table table = tables.data[k].data[was.copy.data[k]];
    if (hold.evaluated[k] != table.to_redo.data[0] + 2 * table.to_redo.data[1]) return false;
  }
  if (!FIRE(catch_up__read_and_release, hold.thread)) return false;
  owes[hold.thread] = true;
  if (me->step == leasing) return hold.thread != READER || hold.pod == -1;
  if (hold.thread != READER) return hold.decided == was.snapshot.tick;
  if (was.snapshot.class.data[was.pod] != was.class) return hold.pod == -1;
  return hold.decided == was.snapshot.tick && hold.node == was.truth.node && hold.evicts == was.truth.evicts;
}

static bool commit(const Local* me) {
  const State was = now;
  if (!FIRE(commit, hold.thread) && !FIRE(commit_to_the_only_node, hold.thread)) return false;
  if (now.tick == was.tick) return me->step == leasing || hold.committed == 0;
  return hold.committed == now.tick && hold.node == now.at.data[hold.pod] &&
         hold.evicts == (now.at.data[LOW] != was.at.data[LOW]);
}

// Whether the hold is a step of the model from the loaded state. `either` makes the rule's own choice, if it has one.
static bool explain(int either) {
  const Thread t = hold.thread;
  if (t == kWriter) return event(either);
  Local* me = &threads.data[t];
  if (is("C(*)")) return !owes[t] && release(me);
  if (hold.evaluated[room] != 0 || hold.evaluated[tally] != 0) return false;  // No table was leased.
  if (is("W(~)")) return t != READER && FIRE(sleep, t);
  if (owes[t]) {
    owes[t] = false;
    return is("W()") && me->step != drowsy && me->step != asleep;
  }
  if (is("C(W())")) return FIRE(lease, t);
  if (is("C(W()W()~)")) return FIRE(wait_for_a_lease, t);
  if (t == READER) return is("W()") && FIRE(make_keys) && (owes[t] = true);
  if (is("W()")) return commit(me);
  if (is("Q()")) return FIRE(requeue, t);
  if (is("Q(W()W())") && FIRE(park, t)) return true;
  return (is("Q(W()W())") || is("Q(W()W()W(*))")) && take(me, either);
}

// These two rules are parts of other holds, and leave no mark. Adds the states to which they could lead.
static void allow_unseen(bool evictions, bool drops) {
  memcpy(next, states, state_count * sizeof(Saved));
  next_count = state_count;
  for (int which = 0; which <= pinned; ++which) {
    for (int i = 0, count = next_count; i < count; ++i) {
      load(&next[i]);
      if (evictions && which <= tally && FIRE(evict_a_table, which)) keep();
      load(&next[i]);
      if (drops && FIRE(drop_a_class_early, which)) keep();
    }
  }
  advance();
}

static bool is_at_rest(void) {
  for (Thread t = 0; t < kThreads; ++t) {
    if (threads.data[t].step != (t == READER ? idle : asleep)) return false;
  }
  return true;
}

static void count_rules(void) {
  uint64_t by_all = state_count > 0 ? ~(uint64_t)0 : 0;
  for (int i = 0; i < state_count; ++i) by_all &= states[i].fired;
  for (int i = 0; i < kMostRules; ++i) runs_with[i] += (by_all >> i) & 1;
}

int main(void) {
  char line[256], seed[32] = "";
  int first_class = 0, crowded = 0, evicts = 0, number = 0;
  long holds = 0;
  while (fgets(line, sizeof line, stdin) != NULL) {
    ++number;
    if (sscanf(line, "run %31s class %d crowded %d evicts %d", seed, &first_class, &crowded, &evicts) == 4) {
      count_rules();
      number = 1;
      fired = 0;
      memset(owes, 0, sizeof owes);
      startstate_start(first_class, crowded);
      keep();
    } else if (strcmp(line, "rest\n") == 0) {
      for (int i = 0; i < state_count; ++i) {
        load(&states[i]);
        if (is_at_rest()) keep();
      }
    } else if (sscanf(line, "thread %d %63s %15s %d room %d tally %d pod %d node %d evicts %d decided %d committed %d",
                      &hold.thread, hold.shape, hold.event, &hold.subject, &hold.evaluated[room],
                      &hold.evaluated[tally], &hold.pod, &hold.node, &hold.evicts, &hold.decided,
                      &hold.committed) == 11) {
      ++holds;
      allow_unseen(evicts && hold.shape[0] == 'C', hold.shape[0] == 'Q');
      for (int i = 0; i < 2 * state_count; ++i) {
        load(&states[i / 2]);
        if (explain(i % 2)) keep();
      }
    } else {
      fprintf(stderr, "This is no line of a trace: %s", line);
      return 2;
    }
    advance();
    if (state_count == 0) {
      printf("Not in the model: seed %s, line %d: %s", seed, number, line);
      return 1;
    }
  }
  count_rules();
  printf("%ld holds\n", holds);
  for (int i = 0; rule_names[i] != NULL; ++i) printf("%s %ld\n", rule_names[i], runs_with[i]);
  return 0;
}
