// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "registry/fixture.h"

namespace keelson::test {
namespace {

TEST_CASE_METHOD(Crates, "a watch starts after its version, from the cache or from storage") {
  options.watch_history.max_changes = GENERATE(1, 1024);
  Open();
  const std::string start = Create("a").metadata().resource_version();
  Create("b");
  Ok(store->Create(At("", "other"), Named("far"), {}));
  Patch("a", Sized(1));
  Ok(Delete("a"));
  Observer observer(*store, At(), {.resource_version = start});
  CHECK(observer.Drain() == "ADDED b, MODIFIED a, DELETED a");
  CHECK(observer.objects.back().size() == 1);
  CHECK(observer.objects.back().metadata().resource_version() == Version());
  Create("c");
  CHECK(observer.Await() == "ADDED c");
}

TEST_CASE_METHOD(Crates, "a watch begins with the present state as its options say") {
  for (const char* name : {"c", "a", "b"}) Create(name);
  const std::string all = "ADDED a, ADDED b, ADDED c";
  CHECK(Observer(*store, At(), {}).Drain() == all);
  CHECK(Observer(*store, At(), {.resource_version = "0", .bookmarks = true}).Drain() == all);
  CHECK(Observer(*store, At("b"), {}).Drain() == "ADDED b");
  CHECK(Observer(*store, At(), {.send_initial_events = false}).Drain().empty());
  CHECK(Observer(*store, At(), {.resource_version = "99", .send_initial_events = true}).Drain() ==
        "Timeout");

  Observer streamed(*store, At(),
                    {.resource_version = "2", .send_initial_events = true, .bookmarks = true});
  CHECK_FALSE(streamed.watch->Bookmark());
  const std::string version = Version();
  Create("d");
  REQUIRE(streamed.Drain() == all + ", BOOKMARK, ADDED d");
  CHECK(streamed.objects[3].metadata().annotations().at("k8s.io/initial-events-end") == "true");
  CHECK(streamed.objects[3].metadata().resource_version() == version);
}

TEST_CASE_METHOD(Crates, "a watch from a future version is silent until then") {
  Observer observer(*store, At(), {.resource_version = "3"});
  CHECK(observer.Drain().empty());
  for (const char* name : {"a", "b", "c"}) Create(name);
  CHECK(observer.Await() == "ADDED c");
}

TEST_CASE_METHOD(Crates,
                 "entering a selector is ADDED, and leaving is DELETED with the old state") {
  const bool by_label = GENERATE(false, true);
  const auto place = [&](const char* where) {
    return by_label ? Labelled("l", where) : OnNode(where);
  };
  Create("a");
  Observer observer(*store, At(),
                    {Ok(LabelSelector::Parse(by_label ? "l=in" : "")),
                     Ok(FieldSelector::Parse(by_label ? "" : "node=in"))});
  CHECK(observer.Drain().empty());
  Patch("a", place("in"));
  CHECK(observer.Await() == "ADDED a");
  Patch("a", Sized(1));
  CHECK(observer.Await() == "MODIFIED a");
  Crate last = Get("a");
  last.mutable_metadata()->set_resource_version(
      Patch("a", place("out")).metadata().resource_version());
  CHECK(observer.Await() == "DELETED a");
  CHECK(ToJson(observer.objects[0]) == ToJson(last));
  Ok(Delete("a"));
  CHECK(observer.Drain().empty());
}

TEST_CASE_METHOD(Crates, "a change wakes only the watchers that want it") {
  std::deque<Observer> observers;
  for (int i = 0; i < 20; ++i) {
    const std::string id = std::to_string(i);
    observers.emplace_back(*store, At(id), rest::WatchOptions());
    observers.emplace_back(*store, At("", id), rest::WatchOptions());
    observers.emplace_back(*store, At("", ""),
                           rest::WatchOptions{.fields = Ok(FieldSelector::Parse("node=" + id))});
    observers.emplace_back(*store, At(),
                           rest::WatchOptions{.labels = Ok(LabelSelector::Parse("l=" + id))});
  }
  for (Observer& observer : observers) observer.Drain();
  Create("3", [](Crate& crate) {
    OnNode("5")(crate);
    Labelled("l", "7")(crate);
  });
  Get("3");
  std::vector<std::size_t> woken;
  for (std::size_t i = 0; i < observers.size(); ++i) {
    if (observers[i].woken.WasRaised()) woken.push_back(i);
  }
  CHECK(woken == std::vector<std::size_t>{3 * 4 + 0, 5 * 4 + 2, 7 * 4 + 3});
}

TEST_CASE("an idle watcher outlives all history, and one that lags expires") {
  Crates crates({.max_changes = 4});
  crates.options.watch_history.max_changes = 2;
  crates.Open();
  Observer idle(*crates.store, crates.At("quiet"), {});
  Observer lagging(*crates.store, crates.At(), {});
  idle.Drain();
  lagging.Drain();
  for (int i = 0; i < 20; ++i) crates.Create(std::to_string(i));
  crates.Get("0");
  const rest::Event bookmark = idle.watch->Bookmark().value_or(rest::Event());
  CHECK(CrateOf(bookmark.object).metadata().resource_version() == crates.Version());
  crates.Create("quiet");
  CHECK(idle.Await() == "ADDED quiet");
  CHECK(lagging.Drain() == "Expired");
}

TEST_CASE("a cache that loses its place reads everything again, and its watchers know") {
  Crates crates({.max_changes = 2});
  crates.storage->silent = true;
  crates.Create("a");
  Observer observer(*crates.store, crates.At(), {});
  CHECK(observer.Drain() == "ADDED a");
  const auto other = crates.Twin();
  for (const char* name : {"b", "c", "d"}) Ok(other->Create(crates.At(), Named(name), {}));
  Ok(other->Delete(crates.At("a"), {}));
  CHECK(Names(Ok(crates.store->List(crates.At(), {}))) == "b c d");
  CHECK(observer.Await() == "Expired");
}

TEST_CASE_METHOD(Crates, "watchers hear of another server's write and of an expiry") {
  strategy.storage.ttl = absl::Hours(1);
  Observer observer(*store, At(), {.fields = Ok(FieldSelector::Parse("node=n1"))});
  observer.Drain();
  Ok(Twin()->Create(At(), Named("a", OnNode("n1")), {}));
  CHECK(observer.Await() == "ADDED a");
  clock->Advance(absl::Hours(1));
  CHECK(observer.Await() == "DELETED a");
}

TEST_CASE_METHOD(Crates, "a retired store's watches deliver what happened and then end") {
  Create("a");
  Observer observer(*store, At(), {});
  observer.Drain();
  Ok(Twin()->Delete(At("a"), {}));
  if (GENERATE(false, true)) {
    store->Retire();
  } else {
    registry.reset();
  }
  CHECK(observer.Await() == "DELETED a, ended");
  CHECK(Observer(*store, At(), {}).Drain() == "ended");
  CHECK_OK(TryCreate(Named("b")));
}

TEST_CASE_METHOD(Crates, "writers on two servers lose no update, and watchers see each in order") {
  constexpr int kWriters = 4;
  constexpr int kEach = 100;
  options.watch_history.max_changes = GENERATE(4, 1024);
  Open();
  const std::vector<std::shared_ptr<Store>> servers = {store, Twin()};
  Create("n", OnNode("n1"));
  const rest::WatchOptions from_now = {.fields = Ok(FieldSelector::Parse("node=n1")),
                                       .resource_version = Version()};
  std::deque<Observer> observers;
  for (const auto& server : servers) observers.emplace_back(*server, At(), from_now);

  std::atomic<int> stale_reads = 0;
  std::vector<std::jthread> writers(kWriters);
  for (std::size_t i = 0; i < writers.size(); ++i) {
    writers[i] = std::jthread([&, i] {
      const auto size = [](const SharedObject& one) { return (*one.object())->As<Crate>().size(); };
      const rest::Mutation grow = Editing([](Crate& crate) { crate.set_size(crate.size() + 1); });
      for (int step = 0; step < kEach; ++step) {
        const auto written = size(servers[i % 2]->Update(At("n"), grow, {}).value().object);
        if (size(servers[1 - i % 2]->Get(At("n"), {}).value()) < written) ++stale_reads;
      }
    });
  }
  for (Observer& observer : observers) {
    for (int seen = 0; seen < kWriters * kEach;) {
      observer.Await();
      for (const Crate& crate : observer.objects) REQUIRE(crate.size() == ++seen);
    }
  }
  writers.clear();
  CHECK(stale_reads == 0);
}

}  // namespace
}  // namespace keelson::test
