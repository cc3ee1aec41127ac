// SPDX-License-Identifier: Apache-2.0
#include "controller/informed.h"

namespace keelson::test {
namespace {

std::string StreamedEvent(const std::string& type, const std::string& metadata) {
  return R"({"type":")" + type +
         R"(","object":{"kind":"ConfigMap","apiVersion":"v1","metadata":{)" + metadata + "}}}\n";
}

std::string StreamedFailure(int code, const std::string& reason) {
  return R"({"kind":"Status","apiVersion":"v1","status":"Failure","reason":")" + reason +
         R"(","code":)" + std::to_string(code) + "}";
}

std::string StreamedError(int code, const std::string& reason) {
  return R"({"type":"ERROR","object":)" + StreamedFailure(code, reason) + "}\n";
}

// A server from before streaming lists, which takes one for a plain watch.
class IgnoringServer final : public http::Transport {
 public:
  explicit IgnoringServer(std::shared_ptr<http::Transport> server) : server_(std::move(server)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    for (const std::string unknown : {"allowWatchBookmarks=true&", "&sendInitialEvents=true",
                                      "&resourceVersionMatch=NotOlderThan"}) {
      const std::size_t at = request.target.find(unknown);
      if (at != std::string::npos) request.target.erase(at, unknown.size());
    }
    return server_->Send(ctx, std::move(request));
  }

 private:
  const std::shared_ptr<http::Transport> server_;
};

// Has the informer list again, which it shows by missing the object "marker" until then.
void ForceRelist(Informed& it, const std::function<void()>& meanwhile = [] {}) {
  it.PutAndWait("marker", "before");
  REQUIRE(it.heard.SkipTo("+marker=before"));
  it.line->Cut();
  it.line->ExpireNextWatch();
  meanwhile();
  const std::string last = PutValue(it.maps, "marker", "after");
  it.line->Mend();
  REQUIRE_OK(it.cache.WaitFor(TestContext(), last));
}

TEST_CASE("one watch gives an informer its first state and then the changes") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  for (const char* name : {"a", "b"}) PutValue(it.maps, name, "1");
  it.Start();
  CHECK(NamesAndValues(it.cache.List()) == Lines{"a=1", "b=1"});
  it.PutAndWait("a", "2");

  CHECK(it.heard.Take(3).back() == "~a=2");
  CHECK(it.streams() == 1);
  CHECK(it.line->Count("") == 1);
}

TEST_CASE("a server that will not stream a list is asked once, and quietly") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Informed it(cluster);
  PutValue(it.maps, "a", "1");
  const std::string asks = "sendInitialEvents";
  SECTION("the feature is off") { it.line->AnswerNext(asks, 422, StreamedFailure(422, "Invalid")); }
  SECTION("a bad request") { it.line->AnswerNext(asks, 400, "what?"); }
  SECTION("its etcd is too old") {
    it.line->AnswerNext(asks, 200, StreamedError(500, "InternalError"));
  }
  SECTION("a plain bookmark") {
    it.line->AnswerNext(asks, 200, StreamedEvent("BOOKMARK", R"("resourceVersion":"1")"));
  }
  SECTION("it is ignored") { it.line->Mend(std::make_shared<IgnoringServer>(cluster.transport())); }
  it.Start();
  CHECK(NamesAndValues(it.cache.List()) == Lines{"a=1"});
  CHECK(it.heard.Take() == "+a=1");
  CHECK(it.heard.empty());
  ForceRelist(it);

  CHECK(it.streams() == 1);
  CHECK(it.pages() == 2);
  CHECK(it.log.empty());
}

TEST_CASE("a server that ignores the request cannot put the sync off with new objects") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Informed it(cluster);
  it.line->Mend(std::make_shared<IgnoringServer>(cluster.transport()));
  const BackgroundCall running([&](const Context& ctx) { return it.informer.Run(ctx); });
  int made = 0;
  while (made < 300 && !it.cache.WaitForSync(Context().WithTimeout(absl::Milliseconds(100))).ok()) {
    PutValue(it.maps, "m" + std::to_string(made++), "1");
  }
  CHECK(it.cache.synced());
  CHECK(it.pages() == 1);
}

TEST_CASE("a stream that breaks before its bookmark deletes nothing and loses nothing") {
  FOR_EACH_CLUSTER(cluster);
  Informed it(cluster);
  for (const char* name : {"gone", "kept"}) PutValue(it.maps, name, "1");
  it.Start();
  const std::string ending =
      GENERATE(as<std::string>(), "", R"({"type":"ADD)", StreamedError(503, "ServiceUnavailable"));
  ForceRelist(it, [&] {
    REQUIRE_OK(it.maps.Delete(TestContext(), "gone"));
    const ObjectMeta made = Ok(it.maps.Create(TestContext(), ValueMap("early", "1"))).metadata();
    const std::string early = R"("name":"early","labels":{"v":"1"},"namespace":")" + it.space +
                              R"(","uid":")" + made.uid() + R"(","resourceVersion":")" +
                              made.resource_version() + "\"";
    it.line->AnswerNext("sendInitialEvents", 200, StreamedEvent("ADDED", early) + ending);
  });

  CHECK(it.heard.Take(3) == Lines{"+early=1", "~marker=after", "-gone=1"});
  CHECK(it.heard.empty());
  CHECK(NamesAndValues(it.cache.List()) == Lines{"early=1", "kept=1", "marker=after"});
}

TEST_CASE("an outage does not turn an informer away from streaming") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  Informed it(cluster);
  it.line->AnswerNext("sendInitialEvents", 503, "not now");
  it.line->AnswerNext("sendInitialEvents", 200, StreamedError(503, "ServiceUnavailable"));
  it.Start();
  ForceRelist(it);

  CHECK(it.streams() == 3);
  CHECK(it.pages() == 1);
}

}  // namespace
}  // namespace keelson::test
