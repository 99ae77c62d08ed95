-- ecache's protocol, in the Murphi language. spec/model.md says how to read it, and what a search of it proves.
-- A rule is one hold of a lock, or one stretch under none. Rules fire one at a time, in every possible order.

type Omission: enum { -- Switches. Each leaves out the rule with that ID.
  NOTHING, ORD_PUBLISH, ORD_PIN, ORD_LEASE, ORD_FRESH, ORD_QUEUE, ORD_SLEEP, COMMIT_POD, COMMIT_KEY, COMMIT_NODE,
  COMMIT_TALLY, COMMIT_ONLY, COMMIT_ASSUME, COMMIT_WHAT_IF, QUEUE_PARK, QUEUE_WAKE, INV_REKEY };

const
  WITHOUT: NOTHING;
  WORKERS: 2;
  READERS: 1;  -- 0 or 1. It asks for pod 0's verdict any number of times.
  EVENTS: 2;   -- Writes other than commits, and evictions from the cache.
  READER: WORKERS;
  LOW: 2;      -- A pod of low priority, which arrives already bound. Pods 0 and 1 are ours to place.
  NOWHERE: 2;  -- For a pod: pending.
  GONE: 3;

type
  Thread: 0..READER;  Worker: 0..WORKERS - 1;
  Node: 0..1;         Where: 0..GONE;  -- Each node seats one pod, and both are in one zone.
  Pod: 0..LOW;        Ours: 0..LOW - 1;
  Tick: 0..3 + 2 * EVENTS;             -- It serves as the revision too.
  Counts: array [Node] of 0..2;
  -- Every class needs a free seat. A pushy pod may evict LOW, a shy one needs an empty zone, and a pinned one node 1.
  Class: enum { pushy, shy, pinned };
  Change: enum { toggled, grew, shrank };

  State: record
    tick: Tick;
    open: array [Node] of boolean;
    taken: Counts;
    at: array [Pod] of Where;
    class: array [Ours] of Class;      -- The object that a pod's keys read.
    stamp: array [Change] of array [Node] of Tick;  -- Of `open`, and of `taken` in each direction.
    class_stamp: Tick;
  end;

  Kind: enum { room, tally };          -- The local rule's table, and the cross-node rule's.
  Copy: 0..WORKERS + 2;                -- An evicted table lives on beside its successor. 0 is none.
  Table: record value: Counts; revision: Tick; to_redo: array [Node] of boolean; end;

  Choice: record node: Where; evicts: boolean; end;
  Hints: record on_room, on_tally: boolean; counts: Counts; end;  -- What could wake a class.
  Place: enum { dropped, active, with_worker, parked };
  -- A drowsy worker has given up the queue's lock in order to sleep. Only a switch leads to the last two.
  Step: enum { idle, drowsy, asleep, woken, trying_only, leasing, leased, committing, parking, requeueing,
               applying, assuming };
  Listed: array [Ours] of boolean;

  Local: record                        -- One thread's variables.
    step: Step;
    pod: Ours; version: Tick; class: Class;
    for_victims: boolean;              -- This is the second look-up, of a class that fits nowhere.
    copy: array [Kind] of Copy;
    snapshot: State;
    choice: Choice; decided: Tick; hints: Hints;
    truth: Choice;                     -- Only for PROMISE-LINEAR.
    listed: Listed;                    -- Only without ORD-QUEUE.
  end;

var
  -- Under the writers' lock.
  now: State;
  version: array [Ours] of Tick;       -- When the pod was last put.
  listed: Listed;                      -- The queue has yet to hear of it.
  -- Under the cache's lock, or leased.
  tables: array [Kind] of array [Copy] of Table;
  kept: array [Kind] of Copy;
  -- Under the queue's lock.
  queue: record
    revision: Tick;
    pods: array [Ours] of record queued: boolean; version: Tick; class: Class; end;
    classes: array [Class] of record place: Place; hints: Hints; end;
  end;
  threads: array [Thread] of Local;
  events: 0..EVENTS;
  bad_answer, bad_commit: boolean;     -- Only for the promises.

---- The scheduling rules

function evaluate(k: Kind; var s: State; n: Node): 0..2; begin
  if k = tally then return s.taken[n]; end;
  return s.open[n] & s.taken[n] = 0 ? 0 : 1;  -- 1 refuses.
end;

function can_evict(var s: State; n: Node): boolean; begin
  return s.at[LOW] = n & s.open[n] & s.taken[n] = 1;
end;

-- The first node that fits, by these results of the two rules; or else the victim's.
procedure choose(var choice: Choice; var me: Local; refused: Counts; counts: Counts); begin
  choice.node := NOWHERE;
  choice.evicts := false;
  for n: Node do
    if choice.node = NOWHERE & refused[n] = 0 & (me.class = shy -> counts[0] + counts[1] = 0)
       & (me.class = pinned -> n = 1) then choice.node := n; end;
  end;
  for n: Node do
    if choice.node = NOWHERE & me.for_victims & can_evict(me.snapshot, n) then
      choice.node := n;
      choice.evicts := true;
    end;
  end;
end;

-- What the promises mean by "fits": from the pods themselves, with no table and no count.
function fits(p: Ours; n: Node; evicting: boolean): boolean; begin
  return now.open[n] & (now.class[p] = pinned -> n = 1) & (evicting -> now.class[p] = pushy & now.at[LOW] = n)
    & forall other: Pod do
        (evicting & other = LOW) | (now.at[other] != n & (now.class[p] = shy -> now.at[other] >= NOWHERE))
      end;
end;

---- Stamps

function changed_on(var s: State; n: Node; since: Tick): boolean; begin
  return exists c: Change do s.stamp[c][n] > since end;
end;

function count_changed(var s: State; n: Node; since: Tick): boolean; begin
  return s.stamp[grew][n] > since | s.stamp[shrank][n] > since;
end;

function may_have_room(var s: State; n: Node; since: Tick): boolean; begin
  return s.stamp[toggled][n] > since | s.stamp[shrank][n] > since;
end;

function is_stale(k: Kind; c: Copy; var s: State; n: Node): boolean; begin
  return k = room ? changed_on(s, n, tables[k][c].revision) : count_changed(s, n, tables[k][c].revision);
end;

---- Writers (store.hpp)

procedure move(p: Pod; target: Where); var counts: boolean; begin
  counts := WITHOUT != COMMIT_ASSUME | p = LOW;
  if counts & now.at[p] < NOWHERE then
    now.taken[now.at[p]] := now.taken[now.at[p]] - 1;
    now.stamp[shrank][now.at[p]] := now.tick + 1;
  end;
  if counts & target < NOWHERE then
    now.taken[target] := now.taken[target] + 1;
    now.stamp[grew][target] := now.tick + 1;
  end;
  if p != LOW & (now.at[p] = NOWHERE | target = NOWHERE) then listed[p] := true; end;
  now.at[p] := target;
end;

procedure publish(); begin
  if WITHOUT = ORD_PIN then  -- The edit was made in place, under the eyes of those who have this state.
    for t: Thread do
      if threads[t].snapshot.tick = now.tick then threads[t].snapshot := now; end;
    end;
  end;
  now.tick := now.tick + 1;
end;

-- A worker that is about to sleep sees that the count of signals has moved, and stays awake.
procedure signal(all: boolean; one: Worker); begin
  for w: Worker do
    if (threads[w].step = asleep & (all | w = one)) | (threads[w].step = drowsy & WITHOUT != ORD_SLEEP) then
      threads[w].step := woken;
    end;
  end;
end;

-- An event wakes one sleeper, if there is any, and either may be the one.
function may_write(wakes: Worker): boolean; begin
  return events < EVENTS
    & (threads[wakes].step = asleep | (wakes = 0 & forall w: Worker do threads[w].step != asleep end));
end;

procedure end_event(wakes: Worker); begin
  publish();
  signal(false, wakes);
  events := events + 1;
end;

ruleset wakes: Worker do
  ruleset n: Node do
    rule "open or close a node" may_write(wakes) ==> begin
      now.open[n] := !now.open[n];
      now.stamp[toggled][n] := now.tick + 1;
      end_event(wakes);
    end;
    rule "put a bound pod" may_write(wakes) & now.at[LOW] = GONE ==> begin move(LOW, n); end_event(wakes); end;
  end;
  ruleset p: Ours do
    rule "put a pending pod" may_write(wakes) & now.at[p] >= NOWHERE ==> begin
      move(p, NOWHERE);
      version[p] := now.tick + 1;
      end_event(wakes);
    end;
    rule "forget" may_write(wakes) & now.at[p] < NOWHERE ==> begin move(p, NOWHERE); end_event(wakes); end;
    rule "change what a key reads" may_write(wakes) ==> begin
      now.class[p] := now.class[p] = shy ? pushy : shy;
      now.class_stamp := now.tick + 1;
      end_event(wakes);
    end;
  end;
  ruleset p: Pod do
    rule "delete" may_write(wakes) & now.at[p] != GONE ==> begin move(p, GONE); end_event(wakes); end;
  end;
end;

---- The cache (cache.hpp)

function needs(var me: Local; k: Kind): boolean; begin return k = room | me.class = shy; end;
function is_held(k: Kind; c: Copy): boolean; begin return exists t: Thread do threads[t].copy[k] = c end; end;

-- A reader finds its tables once, and stays with them if they are evicted while it waits.
function found(var me: Local; k: Kind): Copy; begin return me.copy[k] != 0 ? me.copy[k] : kept[k]; end;

-- Another reader has it, and one of the two would catch it up.
function is_taken(k: Kind; c: Copy): boolean; begin
  return exists t: Thread do threads[t].step = leased & threads[t].copy[k] = c end
    & exists n: Node do tables[k][c].to_redo[n] | is_stale(k, c, now, n) end;
end;

procedure start_look_up(var me: Local; p: Ours; c: Class); begin
  me.step := leasing;
  me.pod := p;
  me.class := c;
  if WITHOUT = ORD_FRESH then me.snapshot := now; end;
end;

-- Only the class is needed from here on.
procedure end_attempt(var me: Local; next: Step); var c: Class; begin
  c := me.class;
  clear me;
  me.class := c;
  me.step := next;
end;

rule "make keys" READERS = 1 & threads[READER].step = idle ==> begin
  start_look_up(threads[READER], 0, now.class[0]);
end;

ruleset t: Thread do alias me: threads[t] do
  -- The snapshot is taken, and freshness is judged, in the hold that hands out the tables (ORD-FRESH).
  rule "lease"
    me.step = leasing & (WITHOUT = ORD_LEASE | forall k: Kind do needs(me, k) -> !is_taken(k, found(me, k)) end)
  ==> var refused: Counts; begin
    if WITHOUT != ORD_FRESH | me.for_victims then me.snapshot := now; end;
    for k: Kind do if needs(me, k) then
      me.copy[k] := found(me, k);
      alias table: tables[k][me.copy[k]] do
        for n: Node do table.to_redo[n] := table.to_redo[n] | is_stale(k, me.copy[k], me.snapshot, n); end;
        if exists n: Node do is_stale(k, me.copy[k], now, n) end then table.revision := now.tick; end;
      end;
    end; end;
    for n: Node do refused[n] := evaluate(room, me.snapshot, n); end;
    choose(me.truth, me, refused, me.snapshot.taken);
    me.step := leased;
  end;

  -- It may wait for any lease, since the code has more tables than these two. Only a later eviction can tell.
  rule "wait for a lease"
    me.step = leasing & events < EVENTS & WITHOUT != ORD_LEASE
    & exists other: Thread do threads[other].step = leased end
  ==> begin
    for k: Kind do if needs(me, k) then me.copy[k] := found(me, k); end; end;
  end;

  -- The stretch under no lock, and the hold that ends it.
  rule "catch up, read and release" me.step = leased ==> var c: Copy; results: array [Kind] of Counts; begin
    for k: Kind do
      c := me.copy[k];
      me.copy[k] := 0;
      alias table: tables[k][c] do
        for n: Node do if table.to_redo[n] then table.value[n] := evaluate(k, me.snapshot, n); end; end;
        clear table.to_redo;
        results[k] := table.value;
        if c != kept[k] & !is_held(k, c) then clear table; end;
      end;
    end;
    choose(me.choice, me, results[room], results[tally]);
    bad_answer := me.choice != me.truth;

    if me.class = pushy & me.choice.node = NOWHERE & !me.for_victims then
      me.for_victims := true;
      me.step := leasing;
    elsif t = READER then  -- It returns the verdict, or makes its keys again.
      clear me;
    elsif me.snapshot.class[me.pod] != me.class then
      end_attempt(me, requeueing);
    else
      me.decided := me.snapshot.tick;
      me.step := me.choice.node = NOWHERE ? parking : committing;
    end;
    if me.step = parking then  -- Only a node's first refusal gives a hint.
      me.hints.on_room := exists n: Node do results[room][n] = 1 end;
      me.hints.on_tally := me.class = shy & exists n: Node do results[room][n] = 0 end;
      if me.hints.on_tally then me.hints.counts := results[tally]; end;
    end;
    clear me.snapshot;
  end;
end; end;

ruleset k: Kind do
  rule "evict a table" events < EVENTS ==> begin
    for c: Copy do if c != 0 & is_held(k, kept[k]) then kept[k] := c; end; end;  -- The next is a copy that nobody has.
    clear tables[k][kept[k]];
    events := events + 1;
  end;
end;

---- The commit (commit.hpp)

function choice_is_valid(var me: Local): boolean; begin
  alias n: me.choice.node do
    if WITHOUT != COMMIT_POD & (now.at[me.pod] != NOWHERE | version[me.pod] != me.version) then return false; end;
    if me.decided = now.tick then return true; end;
    if WITHOUT != COMMIT_KEY & now.class[me.pod] != me.class then return false; end;
    if WITHOUT != COMMIT_TALLY & me.class = shy & exists any: Node do count_changed(now, any, me.decided) end then
      return false;
    end;
    if me.choice.evicts then
      return WITHOUT = COMMIT_WHAT_IF | !(changed_on(now, n, me.decided) | now.class_stamp > me.decided);
    end;
    return WITHOUT = COMMIT_NODE | evaluate(room, now, n) = 0;
  end;
end;

procedure assume_pod(var me: Local); begin
  bad_commit := now.at[me.pod] != NOWHERE | version[me.pod] != me.version
    | !fits(me.pod, me.choice.node, me.choice.evicts);
  if me.choice.evicts then move(LOW, GONE); end;
  move(me.pod, me.choice.node);
  publish();
  end_attempt(me, requeueing);
end;

ruleset w: Worker do alias me: threads[w] do
  rule "commit to the only node" me.step = trying_only ==> begin
    me.choice.node := 1;
    me.decided := WITHOUT = COMMIT_ONLY ? now.tick : 0;  -- Nothing was looked at, so every check must run.
    if choice_is_valid(me) then assume_pod(me); else me.step := leasing; end;
  end;

  rule "commit" me.step = committing ==> begin
    if !choice_is_valid(me) then end_attempt(me, requeueing);
    elsif WITHOUT = ORD_PUBLISH then me.step := assuming;
    else assume_pod(me);
    end;
  end;

  rule "assume, in a later hold" WITHOUT = ORD_PUBLISH & me.step = assuming ==> begin assume_pod(me); end;
end; end;

---- The queue (queue.hpp), and sleep (crew.hpp)

function is_in(p: Ours; c: Class): boolean; begin return queue.pods[p].queued & queue.pods[p].class = c; end;
function has_pods(c: Class): boolean; begin return exists p: Ours do is_in(p, c) end; end;

procedure put_class(c: Class; place: Place); begin
  clear queue.classes[c];
  queue.classes[c].place := has_pods(c) ? place : dropped;
end;

function is_helped(c: Class; var s: State; n: Node): boolean; begin
  alias hints: queue.classes[c].hints do
    return (hints.on_room & may_have_room(s, n, queue.revision)
            & (evaluate(room, s, n) = 0 | (c = pushy & can_evict(s, n))))
      | (hints.on_tally & count_changed(s, n, queue.revision) & s.taken[n] != hints.counts[n]);
  end;
end;

function must_file(p: Ours; var s: State; var pods: Listed): boolean; begin
  return pods[p] | (WITHOUT != INV_REKEY & queue.pods[p].queued & queue.pods[p].class != s.class[p]);
end;

-- Applies the writers' lists. The changes on them are those with stamps above the queue's revision.
procedure take_in(var s: State; var pods: Listed); begin
  for c: Class do
    if WITHOUT != QUEUE_WAKE & queue.classes[c].place = parked & exists n: Node do is_helped(c, s, n) end then
      put_class(c, active);
    end;
  end;
  if s.tick > queue.revision then queue.revision := s.tick; end;
  for p: Ours do if must_file(p, s, pods) then
    clear queue.pods[p];
    if s.at[p] = NOWHERE then
      queue.pods[p].queued := true;
      queue.pods[p].version := version[p];
      queue.pods[p].class := s.class[p];
    end;
  end; end;
  for c: Class do
    if queue.classes[c].place = dropped | (queue.classes[c].place != with_worker & !has_pods(c)) then
      put_class(c, active);
    end;
  end;
  clear pods;
end;

function is_ready(p: Ours): boolean; begin
  return queue.pods[p].queued & queue.classes[queue.pods[p].class].place = active;
end;

-- It may take any pod that is ready, so the promises hold for any order of the queue.
procedure pop(var me: Local; preferred: Ours); var p: Ours; begin
  clear me;
  p := is_ready(preferred) ? preferred : 1 - preferred;
  if !is_ready(p) then me.step := drowsy; return; end;
  put_class(queue.pods[p].class, with_worker);
  start_look_up(me, p, queue.pods[p].class);
  me.version := queue.pods[p].version;
  if me.class = pinned then me.step := trying_only; end;
  if is_ready(1 - p) then signal(true, 0); end;
end;

-- Pods are filed one by one. So a class may be dropped with its last pod, and be active when the next opens it again.
ruleset c: Class do
  rule "drop a class early"
    queue.classes[c].place = parked & forall p: Ours do is_in(p, c) -> must_file(p, now, listed) end
  ==> begin put_class(c, active); end;
end;

ruleset w: Worker do alias me: threads[w] do
  ruleset preferred: Ours do
    rule "take a class"
      (me.step = idle | me.step = woken) & (preferred = 0 | now.at[0] = NOWHERE) & WITHOUT != ORD_QUEUE
    ==> begin
      take_in(now, listed);
      pop(me, preferred);
    end;
  end;

  -- The queue has read on since the snapshot with no watch for this class, so it looks at the stamps (QUEUE-PARK).
  rule "park" me.step = parking ==> begin
    take_in(now, listed);
    if WITHOUT != QUEUE_PARK & exists n: Node do
      (me.hints.on_room & may_have_room(now, n, me.decided)) | (me.hints.on_tally & count_changed(now, n, me.decided))
    end then
      put_class(me.class, active);
    else
      put_class(me.class, parked);
      if has_pods(me.class) then queue.classes[me.class].hints := me.hints; end;
    end;
    clear me;
  end;

  rule "requeue" me.step = requeueing ==> begin put_class(me.class, active); clear me; end;
  rule "sleep" me.step = drowsy ==> begin me.step := asleep; end;

  rule "take the lists, outside the queue's lock" WITHOUT = ORD_QUEUE & (me.step = idle | me.step = woken) ==> begin
    me.snapshot := now;
    me.listed := listed;
    clear listed;
    me.step := applying;
  end;
  rule "apply the lists, in a later hold" WITHOUT = ORD_QUEUE & me.step = applying ==> var missed: boolean; begin
    missed := me.snapshot.tick != now.tick;
    take_in(me.snapshot, me.listed);
    pop(me, 0);
    if missed & me.step = drowsy then me.step := woken; end;
  end;
end; end;

---- The start: both of our pods have just been put, and the tables are fresh.

ruleset class0: Class; crowded: boolean do
  startstate "start" begin
    clear now; clear version; clear listed; clear tables; clear queue; clear threads;
    events := 0;
    bad_answer := false;
    bad_commit := false;
    for p: Pod do now.at[p] := GONE; end;
    for p: Ours do move(p, NOWHERE); end;
    now.class[0] := class0;
    now.class[1] := pushy;
    if crowded then move(LOW, 0); end;
    now.open[0] := true;
    now.open[1] := !crowded;
    now.tick := 1;
    for k: Kind do
      kept[k] := 1;
      tables[k][1].revision := 1;
      for n: Node do now.stamp[grew][n] := 1; tables[k][1].value[n] := evaluate(k, now, n); end;
    end;
  end;
end;

---- The promises

function is_attempting(w: Worker): boolean; begin
  alias step: threads[w].step do
    return step = trying_only | step = leasing | step = leased | step = committing | step = parking;
  end;
end;

invariant "PROMISE-EXACT"  -- What a kept table has, and takes to be fresh, is so.
  forall k: Kind do forall n: Node do
    tables[k][kept[k]].value[n] = evaluate(k, now, n) | tables[k][kept[k]].to_redo[n] | is_stale(k, kept[k], now, n)
  end end;

invariant "PROMISE-LINEAR" !bad_answer;

invariant "PROMISE-COMMIT" !bad_commit;

-- A pending pod that fits, or could preempt, has a worker awake. Once the queue is up to date, it will be tried.
invariant "PROMISE-WAKE"
  forall p: Ours do
    (now.at[p] = NOWHERE & exists n: Node do fits(p, n, false) | fits(p, n, true) end)
    -> exists w: Worker do threads[w].step != asleep end
       & ((queue.revision = now.tick & forall w: Worker do threads[w].step != applying end)
          -> (queue.pods[p].queued & queue.classes[queue.pods[p].class].place != parked)
             | exists w: Worker do is_attempting(w) & threads[w].pod = p end)
  end;

invariant "PROMISE-FAILURE"  -- A class is with one worker at a time, and so fails once.
  forall v: Worker do forall w: Worker do
    (v < w & is_attempting(v) & is_attempting(w)) -> threads[v].class != threads[w].class
  end end;
