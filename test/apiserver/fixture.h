// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "keelson/apiserver/api_server.h"
#include "keelson/base/value.h"
#include "keelson/http/transport.h"
#include "keelson/registry/registry.h"
#include "keelson/runtime/wire.h"

namespace keelson::test {

inline const std::string kMaps = "/api/v1/namespaces/shop/configmaps";
inline const std::string kNotes = "/apis/example.com/v1/namespaces/shop/notes";
inline const std::string kTableJson = "application/json;as=Table;g=meta.k8s.io;v=v1";
inline const std::string kProtobuf = "application/vnd.kubernetes.protobuf";

struct Answer {
  int status = 0;
  http::Headers headers;
  std::string text;
  Value json;  // Null unless `text` is JSON.

  // The first cause of a failure, as "field reason".
  std::string FirstCause() const;
};

// Reads a watch over HTTP, one event at a time.
class EventReader {
 public:
  EventReader(std::unique_ptr<http::Reply> reply, Format format)
      : reply_(std::move(reply)), decoder_(format) {}

  // Nothing at the end of the stream.
  std::optional<EventDecoder::Event> NextEncoded();
  // {"type", "object"}, or null at the end of the stream.
  Value Next();
  // "ADDED a", or "end".
  std::string NextSummary();

 private:
  std::unique_ptr<http::Reply> reply_;
  EventDecoder decoder_;
};

// A server of ConfigMaps, and of Notes, an Unstructured view of them whose `text` is `data.text`.
// The token "admin" is in system:masters, and the token "alice" has no rights.
class TestServer {
 public:
  explicit TestServer(ApiServerOptions options = {});

  ApiServer& server() { return *server_; }
  Registry& registry() { return registry_; }
  Store& maps() { return *maps_; }

  // `line` is "METHOD TARGET". The caller is "admin", unless `headers` say otherwise.
  static http::Request MakeRequest(const std::string& line, std::string body = "",
                                   http::Headers headers = {});
  Answer Send(const std::string& line, std::string body = "", http::Headers headers = {});
  Answer Get(const std::string& target, const std::string& accept = "application/json");
  EventReader Watch(const std::string& target, const std::string& accept = "application/json");
  // Creates a ConfigMap in kMaps, and returns its resourceVersion.
  std::string AddMap(const std::string& name, const std::string& text = "");

 private:
  Registry registry_;
  std::shared_ptr<Store> maps_;
  std::shared_ptr<ApiServer> server_;
  std::shared_ptr<http::Transport> transport_;
};

// An Unstructured, namespaced kind in example.com.
Kind ExampleKind(const std::string& kind, const std::string& plural,
                 const std::string& version = "v1");
// The JSON of a ConfigMap.
std::string MapJson(const std::string& name, const std::string& text = "");
// Short for a Value written in YAML.
Value Yaml(const std::string& text);

// A resource that is not stored: a get answers with whatever `answer` returns.
class Computed final : public rest::Getter {
 public:
  using Function = std::function<absl::StatusOr<SharedObject>(const rest::Call&)>;

  // With no function, the answer is an empty object of the name asked for.
  static rest::Route Route(const Kind& kind, Function answer = nullptr);
  Computed(Kind kind, Function answer) : kind_(std::move(kind)), answer_(std::move(answer)) {}

  const Kind& kind() const override { return kind_; }
  absl::StatusOr<SharedObject> Get(const rest::Call& call, const rest::GetOptions&) override;

 private:
  Kind kind_;
  Function answer_;
};

}  // namespace keelson::test
