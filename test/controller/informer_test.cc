// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/informer.h"

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

#include "controller/faulty_line.h"
#include "controller/informed.h"
#include "controller/rig.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;

TEST_CASE("an informer lists in pages and then follows every change") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster, {.labels = "v", .page_size = 2, .streaming_lists = false});
  for (const char* name : {"a", "b", "c", "d", "e"}) PutValue(it.maps, name, "1");
  CHECK(absl::IsUnavailable(it.cache.Get({it.space, "a"}).status()));
  CHECK(absl::IsUnavailable(it.cache.List().status()));

  it.Start();
  CHECK(it.heard.Take(5) == Lines{"+a=1", "+b=1", "+c=1", "+d=1", "+e=1"});
  CHECK(it.pages() == 3);
  CHECK(it.streams() == 0);
  const auto first = Ok(it.cache.Get({it.space, "a"}));
  REQUIRE_OK(it.maps.Delete(TestContext(), "b"));
  it.PutAndWait("a", "2");

  CHECK(it.heard.Take(2) == Lines{"-b=1", "~a=2"});
  CHECK(first->data().at("v") == "1");
  CHECK(Ok(it.cache.Get({it.space, "a"}))->data().at("v") == "2");
  CHECK(IsNotFound(it.cache.Get({it.space, "b"}).status()));
}

TEST_CASE("a broken watch resumes with no list and loses nothing") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  it.Start();
  it.PutAndWait("a", "1");
  it.line->Cut();
  PutValue(it.maps, "a", "2");
  PutValue(it.maps, "a", "3");
  it.line->Mend();

  CHECK(it.heard.Take(3) == Lines{"+a=1", "~a=2", "~a=3"});
  CHECK(it.lists() == 1);
  CHECK(it.log.empty());
}

TEST_CASE("after an expired watch an informer reports what changed, vanished or was replaced") {
  FOR_EACH_CLUSTER(cluster);
  const bool streaming = GENERATE(false, true);
  Informed it(cluster, {.labels = "v", .page_size = 2, .streaming_lists = streaming});
  it.Start();
  for (const char* name : {"changed", "gone", "replaced", "same"}) it.PutAndWait(name, "1");
  REQUIRE(it.heard.Take(4).size() == 4);
  it.line->Cut();
  PutValue(it.maps, "changed", "2");
  REQUIRE_OK(it.maps.Delete(TestContext(), "gone"));
  REQUIRE_OK(it.maps.Delete(TestContext(), "replaced"));
  PutValue(it.maps, "replaced", "2");
  // The list's version is now past that of any item.
  PutValue(it.maps, "brief", "1");
  REQUIRE_OK(it.maps.Delete(TestContext(), "brief"));
  it.line->ExpireNextWatch();
  it.line->Mend();

  CHECK(it.heard.Take(4) == Lines{"~changed=2", "-replaced=1", "+replaced=2", "-gone=1"});
  PutValue(it.maps, "later", "1");
  CHECK(it.heard.Take() == "+later=1");
}

TEST_CASE("a list whose snapshot expires starts again and reports each object once") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster, {.labels = "v", .page_size = 1, .streaming_lists = false});
  for (const char* name : {"a", "b", "c"}) PutValue(it.maps, name, "1");
  it.line->AnswerNext("continue=", 410, FaultyLine::kExpired);
  it.Start();

  CHECK(it.heard.Take(3) == Lines{"+a=1", "+b=1", "+c=1"});
  CHECK(it.heard.empty());
  CHECK(it.line->Count("continue=") == 1);
}

TEST_CASE("a bookmark moves the resume point and touches neither cache nor handlers") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster, {.labels = "v=1"});
  it.Start();
  it.PutAndWait("a", "1");
  it.line->Cut();
  const std::string unseen = PutValue(it.maps, "b", "2");
  const std::string bookmark =
      R"({"type":"BOOKMARK","object":{"kind":"ConfigMap","apiVersion":"v1",)"
      R"("metadata":{"resourceVersion":")" +
      unseen + "\"}}}\n";
  it.line->AnswerNext("watch=", 200, bookmark + bookmark);
  it.line->Mend();

  CHECK_OK(it.line->AwaitCount(TestContext(), "resourceVersion=" + unseen, 1));
  CHECK_OK(it.cache.WaitFor(TestContext(), unseen));
  CHECK(it.heard.Take() == "+a=1");
  CHECK(it.heard.empty());
  CHECK(it.cache.size() == 1);
}

TEST_CASE("an informer notices a silent peer by itself") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Informed it(cluster, {.watch_timeout = absl::Milliseconds(100), .streaming_lists = false});
  it.line->AnswerNext("watch=", 200, std::nullopt);
  it.Start();
  PutValue(it.maps, "a", "1");

  CHECK(it.heard.Take() == "+a=1");
  CHECK(it.lists() == 1);
}

TEST_CASE("an informer starts over when its server comes back without its data") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const TestCluster reborn(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  const Informer<ConfigMap> informer(Api<ConfigMap>(Client(line), "default"), {.labels = "v"});
  for (int i = 0; i < 20; ++i) {
    PutValue(Api<ConfigMap>(cluster.client(), "default"), "old", std::to_string(i));
  }
  PutValue(Api<ConfigMap>(reborn.client(), "default"), "new", "1");
  Journal heard;
  const Subscription subscription = informer.cache().Subscribe(
      [&](const CacheChange<ConfigMap>& change) { heard.Note(DescribeChange(change)); });
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE(heard.Take() == "+old=19");
  PutValue(Api<ConfigMap>(cluster.client(), "default"), "old", "watched");
  REQUIRE(heard.Take() == "~old=watched");
  line->Cut();
  line->Mend(reborn.transport());

  CHECK(heard.Take(2) == Lines{"+new=1", "-old=watched"});
}

TEST_CASE("an informer resumes its watch after an outage, with no list") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  it.Start();
  for (const char* name : {"a", "b"}) it.PutAndWait(name, "1");
  const int before = it.line->Count("");
  it.line->Unplug();
  REQUIRE_OK(it.maps.Delete(TestContext(), "a"));
  PutValue(it.maps, "b", "2");
  REQUIRE_OK(it.line->AwaitCount(TestContext(), "", before + 3));
  it.line->Mend();

  CHECK(it.heard.Take(4) == Lines{"+a=1", "+b=1", "-a=1", "~b=2"});
  CHECK(it.lists() == 1);
}

TEST_CASE("an informer starts over when a server with other data has passed its version") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const TestCluster reborn(TestCluster::Via::kInProcess);
  const Api<ConfigMap> old_maps(cluster.client(), "default");
  const Api<ConfigMap> new_maps(reborn.client(), "default");
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  const Informer<ConfigMap> informer(Api<ConfigMap>(Client(line), "default"), {.labels = "v"});
  Journal heard;
  const Subscription subscription = informer.cache().Subscribe(
      [&](const CacheChange<ConfigMap>& change) { heard.Note(DescribeChange(change)); });
  PutValue(old_maps, "old", "1");
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE(heard.Take() == "+old=1");
  PutValue(old_maps, "old", "watched");
  REQUIRE(heard.Take() == "~old=watched");
  for (int i = 0; i < 20; ++i) PutValue(new_maps, "new", std::to_string(i));
  line->Cut();
  line->Mend(reborn.transport());

  CHECK(heard.Take(2) == Lines{"+new=19", "-old=watched"});
}

TEST_CASE("a cache lists by namespace and selector, and its indexes follow their objects") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  const auto value_of = [](const ConfigMap& map) { return Lines{map.data().at("v"), "all"}; };
  const Index<ConfigMap> early = it.cache.AddIndex(value_of);
  CHECK(absl::IsUnavailable(early.Find("x").status()));
  it.Start();
  for (const char* name : {"c", "b", "a"}) it.PutAndWait(name, "x");
  const Index<ConfigMap> late = it.cache.AddIndex(value_of);
  REQUIRE_OK(it.maps.Delete(TestContext(), "c"));
  it.PutAndWait("b", "y");

  for (const Index<ConfigMap>& index : {early, late}) {
    CHECK(NamesAndValues(index.Find("x")) == Lines{"a=x"});
    CHECK(NamesAndValues(index.Find("all")) == Lines{"a=x", "b=y"});
    CHECK(NamesAndValues(index.Find("")).empty());
  }
  CHECK(NamesAndValues(it.cache.List()) == Lines{"a=x", "b=y"});
  CHECK(NamesAndValues(it.cache.List(it.space, Ok(LabelSelector::Parse("v=y")))) == Lines{"b=y"});
  CHECK(absl::IsFailedPrecondition(it.cache.List("keelson").status()));
}

TEST_CASE("a transform trims objects and cannot change which they are") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster, {.labels = "v", .transform = [](Object& object) {
                          KeepOnlyMetadata(object);
                          object.mutable_metadata()->set_name("other");
                        }});
  PutValue(it.maps, "listed", "1");
  it.Start();
  it.PutAndWait("watched", "1");

  CHECK(NamesAndValues(it.cache.List()) == Lines{"listed=1", "watched=1"});
  for (const auto& map : Ok(it.cache.List())) {
    CHECK(map->data().empty());
    CHECK(map->metadata().managed_fields().empty());
  }
}

TEST_CASE("an informer keeps the metadata of a kind that it knows only by name") {
  FOR_EACH_CLUSTER(cluster);
  const Informer<Unstructured> informer(
      Api<Unstructured>(cluster.client(), KindOf<ConfigMap>(), cluster.namespace_name()),
      {.transform = KeepOnlyMetadata});
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  REQUIRE_OK(informer.cache().WaitFor(TestContext(), PutValue(maps, "a", "1")));

  const auto object = Ok(informer.cache().Get({cluster.namespace_name(), "a"}));
  CHECK(object->metadata().labels().at("v") == "1");
  CHECK(object->content() == Value::Map());
}

TEST_CASE("a late handler hears what is there, and may use the cache, throw or unsubscribe") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Informed it(cluster);
  it.Start();
  it.PutAndWait("a", "1");
  Journal heard;
  Subscription late;
  late = it.cache.Subscribe([&](const CacheChange<ConfigMap>& change) {
    heard.Note(DescribeChange(change) + " of " + std::to_string(it.cache.size()));
    if (change.object().metadata().name() == "b") throw std::runtime_error("no");
    if (change.object().metadata().name() == "c") late = Subscription();
  });
  for (const char* name : {"b", "c", "d"}) it.PutAndWait(name, "1");

  CHECK(heard.Take(3) == Lines{"+a=1 of 1", "+b=1 of 2", "+c=1 of 3"});
  CHECK(heard.empty());
  CHECK(it.cache.size() == 4);
}

TEST_CASE("under random writes and faults a cache and its handlers end up as the server is") {
  FOR_EACH_CLUSTER(cluster);
  const bool streaming = GENERATE(false, true);
  Informed it(cluster, {.labels = "v", .page_size = 2, .streaming_lists = streaming});
  std::map<std::string, std::shared_ptr<const ConfigMap>> told;
  int out_of_step = 0;
  const Subscription follower = it.cache.Subscribe([&](const CacheChange<ConfigMap>& change) {
    auto& known = told[change.object().metadata().name()];
    if ((known == nullptr) != (change.before == nullptr)) ++out_of_step;
    known = change.after;
  });
  it.Start();
  std::mt19937 random(5);
  for (int step = 0; step < 60; ++step) {
    const std::string name = "m" + std::to_string(random() % 6);
    if (random() % 3 == 0) {
      it.maps.Delete(TestContext(), name).IgnoreError();
    } else {
      PutValue(it.maps, name, std::to_string(step));
    }
    if (step % 20 == 5) it.line->Cut();
    if (step % 20 == 10) it.line->ExpireNextWatch();
    if (step % 20 == 15) it.line->Mend();
    if (step % 20 == 19) it.PutAndWait("z", std::to_string(step));
  }

  Lines on_server;
  for (const ConfigMap& map : Ok(it.maps.List(TestContext(), {.labels = "v"})).items) {
    on_server.push_back(NameAndValue(map));
  }
  Lines in_handler;
  for (const auto& [name, map] : told) {
    if (map != nullptr) in_handler.push_back(NameAndValue(*map));
  }
  CHECK(NamesAndValues(it.cache.List()) == on_server);
  CHECK(in_handler == on_server);
  CHECK(out_of_step == 0);
}

TEST_CASE("a stop returns from an idle informer and from all who wait for it") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  it.Start();
  it.PutAndWait("a", "1");
  const auto wait = [&](const Context& ctx) { return it.cache.WaitFor(ctx, "999999999999"); };
  CHECK(absl::IsCancelled(BackgroundCall(wait).Stop()));
  BackgroundCall waiting(wait);

  CHECK_OK(it.running->Stop());
  CHECK(absl::IsFailedPrecondition(waiting.Join()));
  CHECK(NamesAndValues(it.cache.List()) == Lines{"a=1"});
  CHECK(absl::IsFailedPrecondition(it.informer.Run(TestContext())));
  CHECK(absl::IsInvalidArgument(it.cache.WaitFor(TestContext(), "latest")));
}

TEST_CASE("an informer that may not list keeps trying, and its cache says why it waits") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  line->AnswerNext("limit=", 403, "not for you");
  line->AnswerNext("limit=", 200, std::nullopt);
  const Informer<ConfigMap> informer(Api<ConfigMap>(Client(line)), {.streaming_lists = false});
  BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE_OK(line->AwaitCount(TestContext(), "limit=", 2));

  const absl::Status waited = informer.cache().WaitForSync(Context().WithTimeout({}));
  CHECK(absl::IsDeadlineExceeded(waited));
  CHECK_THAT(MessageOf(waited), Catch::Matchers::Matches(".*configmaps.*not for you.*"));
  CHECK_OK(running.Stop());
}

TEST_CASE("an informer with a selector that cannot work fails at once") {
  FOR_EACH_CLUSTER(cluster);
  for (const InformerOptions& options :
       {InformerOptions{.labels = "a in b"}, InformerOptions{.fields = "spec.nothing=1"}}) {
    const Informed it(cluster, options);
    CHECK(IsBadRequest(it.informer.Run(TestContext())));
    CHECK(absl::IsFailedPrecondition(it.cache.WaitForSync(TestContext())));
  }
}

}  // namespace
}  // namespace keelson::test
