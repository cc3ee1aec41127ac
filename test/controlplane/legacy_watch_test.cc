// SPDX-License-Identifier: Apache-2.0
#include "base/system/subprocess.h"
#include "controlplane/legacy_cluster.h"
#include "http/sockets.h"
#include "keelson/storage/memory.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

// The lines of a watch over HTTP.
class WatchLines {
 public:
  WatchLines(Server& server, std::string target)
      : reply_(Ok(server.Connect()->Send(TestContext(), {.target = std::move(target)}))) {
    REQUIRE(reply_->status() == 200);
  }

  // Null at the end.
  Value Next() {
    while (buffer_.find('\n') == std::string::npos && Ok(reply_->Read(TestContext(), buffer_)))
      continue;
    const std::string line = buffer_.substr(0, buffer_.find('\n'));
    buffer_.erase(0, line.size() + 1);
    return line.empty() ? Value() : Ok(ParseJson(line));
  }
  // "ADDED a", of a flat object.
  std::string NextSummary() {
    const Value event = Next();
    return event["type"].as_string() + " " + event["object"]["id"].as_string();
  }

 private:
  std::unique_ptr<http::Reply> reply_;
  std::string buffer_;
};

// One text message of up to 64 KiB.
Value ReadWebSocketMessage(RawSocket& socket) {
  const auto read_byte = [&socket] {
    return std::size_t{static_cast<unsigned char>(socket.Read(1).at(0))};
  };
  REQUIRE(read_byte() == 0x81);
  std::size_t size = read_byte();
  if (size == 126) {
    size = read_byte() << 8;
    size |= read_byte();
  }
  return Ok(ParseJson(socket.Read(size)));
}

TEST_CASE("a watch resumes after a list, follows selectors and names, and has no bookmarks") {
  LegacyCluster api({.server = {.api = {.limits = {.bookmark_interval = absl::Nanoseconds(1)}}}});
  api.AddPod("a");
  const std::string after =
      "&resourceVersion=" + ToJson(api.Get(kBeta1 + "pods")["resourceVersion"]);
  WatchLines unscheduled(
      api.server(),
      kBeta1 + "watch/pods?allowWatchBookmarks=true&fields=DesiredState.Host%3D" + after);
  WatchLines named(api.server(), kBeta2 + "watch/pods/b" + kInShop);
  api.AddPod("b");
  CHECK(unscheduled.NextSummary() == "ADDED b");
  api.Create(kBeta1 + "bindings" + kInShop, "{podID: a, host: n1}");
  const Value gone = unscheduled.Next();
  CHECK(gone["type"] == "DELETED");
  CHECK(gone["object"]["kind"] == "Pod");
  CHECK(gone["object"]["apiVersion"] == "v1beta1");
  CHECK(gone["object"]["selfLink"] == "/api/v1beta1/pods/a?namespace=shop");

  CHECK(named.NextSummary() == "ADDED b");
  api.Delete(kV1 + "pods/b");
  const std::string last = named.NextSummary();
  CHECK((last == "DELETED b" || last == "MODIFIED b"));
}

TEST_CASE("a watch's error is a Status of its version") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage({});
  LegacyCluster api({.server = {.storage = storage}});
  REQUIRE_OK(storage->Compact(TestContext(), Ok(storage->CurrentRevision(TestContext()))));
  WatchLines watch(api.server(), kBeta2 + "watch/secrets?resourceVersion=1");
  const Value event = watch.Next();
  CHECK(event["type"] == "ERROR");
  CHECK(event["object"]["apiVersion"] == "v1beta2");
  CHECK(event["object"]["code"] == 410);
  CHECK(watch.Next().is_null());
}

TEST_CASE("a pod made in v1beta1 is watched in v1beta3, bound in v1beta2 and shown by kubectl") {
  const User admin{.name = "a", .groups = {std::string(kMastersGroup)}};
  LegacyCluster api(
      {.server = {.api = {.authenticators = {MakeBearerTokenAuthenticator({{"t", admin}})}}}});
  const http::Listener plain = Ok(http::Listener::Create(api.server().api()));
  RawSocket socket(plain.address().port);
  socket.Write(
      "GET /api/v1beta3/watch/namespaces/shop/pods HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer "
      "t\r\n"
      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
  REQUIRE(socket.ReadHead().starts_with("HTTP/1.1 101 "));

  api.Create(kBeta1 + "pods" + kInShop, FlatPod("till", "kind: Pod, apiVersion: v1beta1"));
  const Value added = ReadWebSocketMessage(socket);
  CHECK(added["type"] == "ADDED");
  CHECK(added["object"]["apiVersion"] == "v1beta3");
  CHECK(added["object"]["metadata"]["name"] == "till");
  api.Create(kBeta2 + "bindings" + kInShop,
             "{kind: Binding, apiVersion: v1beta2, podID: till, host: n1}");
  const Value bound = ReadWebSocketMessage(socket);
  CHECK(bound["type"] == "MODIFIED");
  CHECK(bound["object"]["spec"]["host"] == "n1");

  const TempDir folder;
  REQUIRE_OK(api.server().Listen(TestContext(), {.kubeconfig = folder / "kubeconfig"}));
  const absl::StatusOr<std::string> shown =
      CaptureOutput(TestContext(),
                    {"kubectl", "--kubeconfig", folder / "kubeconfig", "--cache-dir",
                     folder / "cache", "get", "pods", "--namespace=shop",
                     "--output=jsonpath={.items[*]['apiVersion','metadata.name','spec.nodeName']}"},
                    {}, 1 << 20);
  if (absl::IsNotFound(shown.status())) SKIP_TEST("kubectl is not on PATH");
  CHECK(Ok(shown) == "v1 till n1");
}

}  // namespace
}  // namespace keelson::test
