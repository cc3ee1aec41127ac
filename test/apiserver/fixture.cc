// SPDX-License-Identifier: Apache-2.0
#include "apiserver/fixture.h"

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/storage/memory.h"
#include "support/check.h"

namespace keelson::test {
namespace {

absl::Status MapToNote(const Object& from, Object& to) {
  const auto& data = from.As<core::v1::ConfigMap>().data();
  *to.mutable_metadata() = from.metadata();
  if (data.contains("text"))
    to.As<Unstructured>().mutable_content().Ensure("text") = data.at("text");
  return absl::OkStatus();
}

absl::Status NoteToMap(const Object& from, Object& to) {
  *to.mutable_metadata() = from.metadata();
  (*to.As<core::v1::ConfigMap>().mutable_data())["text"] =
      from.As<Unstructured>()["text"].as_string();
  return absl::OkStatus();
}

void DefaultNote(Object& note) {
  Value& text = note.As<Unstructured>().mutable_content().Ensure("text");
  if (text.is_null()) text = "blank";
}

Scheme NotesScheme() {
  const Kind note = ExampleKind("Note", "notes");
  const GroupVersionKind& map = KindOf<core::v1::ConfigMap>().gvk;
  return Ok(Scheme::Builder()
                .Add<core::v1::ConfigMap>()
                .Add(note)
                .AddDefaults(note.gvk, DefaultNote)
                .AddConversion(map, note.gvk, MapToNote)
                .AddConversion(note.gvk, map, NoteToMap)
                .Build());
}

Value::Array MapCells(const Object& object, absl::Time /*now*/) {
  return {object.metadata().name(), object.As<core::v1::ConfigMap>().data_size()};
}

}  // namespace

std::string Answer::FirstCause() const {
  const Value::Array& causes = json["details"]["causes"].as_array();
  return causes.empty() ? ""
                        : causes[0]["field"].as_string() + " " + causes[0]["reason"].as_string();
}

std::optional<EventDecoder::Event> EventReader::NextEncoded() {
  while (true) {
    if (auto event = Ok(decoder_.Next())) return event;
    std::string bytes;
    if (!Ok(reply_->Read(TestContext(), bytes))) return std::nullopt;
    decoder_.Feed(bytes);
  }
}

Value EventReader::Next() {
  const auto event = NextEncoded();
  if (!event) return {};
  return Value::Map{{"type", EventTypeName(event->type)}, {"object", Ok(ParseJson(event->object))}};
}

std::string EventReader::NextSummary() {
  const Value event = Next();
  if (event.is_null()) return "end";
  return event["type"].as_string() + " " + event["object"]["metadata"]["name"].as_string();
}

TestServer::TestServer(ApiServerOptions options)
    : registry_(Ok(Registry::Create({.storage = MakeMemoryStorage()}))),
      maps_(Ok(registry_.MakeStore(KindOf<core::v1::ConfigMap>()))) {
  options.scheme = NotesScheme();
  options.authenticators.push_back(MakeBearerTokenAuthenticator(
      {{"admin", {.name = "admin", .groups = {"system:masters"}}}, {"alice", {.name = "alice"}}}));
  server_ = Ok(ApiServer::Create(std::move(options)));
  transport_ = http::MakeInProcessTransport(server_);
  const rest::Table table{.columns = {{.name = "Name"}, {.name = "Data", .type = "integer"}},
                          .cells = MapCells};
  REQUIRE_OK(server_->AddRoutes({{.resource = maps_->kind(), .service = maps_, .table = table},
                                 {.resource = ExampleKind("Note", "notes"), .service = maps_}}));
}

http::Request TestServer::MakeRequest(const std::string& line, std::string body,
                                      http::Headers headers) {
  if (!headers.Has("Authorization")) headers.Add("Authorization", "Bearer admin");
  const std::size_t space = line.find(' ');
  return {.method = line.substr(0, space),
          .target = line.substr(space + 1),
          .headers = std::move(headers),
          .body = std::move(body)};
}

Answer TestServer::Send(const std::string& line, std::string body, http::Headers headers) {
  const auto reply =
      Ok(transport_->Send(TestContext(), MakeRequest(line, std::move(body), std::move(headers))));
  Answer answer{reply->status(), reply->headers(), Ok(reply->ReadAll(TestContext()))};
  answer.json = ParseJson(answer.text).value_or(Value());
  return answer;
}

Answer TestServer::Get(const std::string& target, const std::string& accept) {
  return Send("GET " + target, "", {{"Accept", accept}});
}

EventReader TestServer::Watch(const std::string& target, const std::string& accept) {
  auto reply =
      Ok(transport_->Send(TestContext(), MakeRequest("GET " + target, "", {{"Accept", accept}})));
  REQUIRE(reply->status() == 200);
  return {std::move(reply), accept == kProtobuf ? Format::kProtobuf : Format::kJson};
}

std::string TestServer::AddMap(const std::string& name, const std::string& text) {
  const Answer created = Send("POST " + kMaps, MapJson(name, text));
  REQUIRE(created.status == 201);
  return created.json["metadata"]["resourceVersion"].as_string();
}

Kind ExampleKind(const std::string& kind, const std::string& plural, const std::string& version) {
  return {.gvk = {"example.com", version, kind},
          .plural = plural,
          .singular = plural.substr(0, plural.size() - 1),
          .list_kind = kind + "List"};
}

std::string MapJson(const std::string& name, const std::string& text) {
  return ToJson(
      Value::Map{{"metadata", Value::Map{{"name", name}}}, {"data", Value::Map{{"text", text}}}});
}

Value Yaml(const std::string& text) { return Ok(ParseYaml(text)); }

rest::Route Computed::Route(const Kind& kind, Function answer) {
  return {.resource = kind, .service = std::make_shared<Computed>(kind, std::move(answer))};
}

absl::StatusOr<SharedObject> Computed::Get(const rest::Call& call, const rest::GetOptions&) {
  if (answer_) return answer_(call);
  Object object = kind_.New();
  object.mutable_metadata()->set_name(call.name);
  return SharedObject(std::move(object));
}

}  // namespace keelson::test
