// SPDX-License-Identifier: Apache-2.0
//
// The client's guards against a server that sends too much.
#include <stdexcept>
#include <string>
#include <vector>

#include "client/page_trail.h"
#include "client/scripted_server.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/client/api.h"
#include "keelson/client/discovery.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

const ClientOptions kThreeMebibytes{.max_response_bytes = 3 << 20};

Api<core::v1::Pod> PodsOf(const ScriptedServer& server) {
  return Api<core::v1::Pod>(server.client(), "n");
}

std::string ArrayOf(const std::string& item, int count) {
  std::string text = "[";
  for (int i = 0; i < count; ++i) text += item + ",";
  text.back() = ']';
  return text;
}

Turn PageLeadingTo(const std::string& token, std::size_t padding = 0) {
  return {
      200,
      {R"({"items":[{}],"metadata":{"continue":")" + token + "\"}}" + std::string(padding, ' ')}};
}

// "OK", or the part of a ResourceExhausted's message that says which limit it is.
template <typename T>
std::string LimitOf(const absl::StatusOr<T>& result) {
  if (!absl::IsResourceExhausted(result.status())) return MessageOf(result);
  CHECK_FALSE(IsTooManyRequests(result.status()));
  const std::string message = MessageOf(result);
  return message.substr(message.find("too large: ") + 11);
}

TEST_CASE("a list whose tokens go round in a circle ends with an error") {
  const ScriptedServer server({PageLeadingTo("a"), PageLeadingTo("b"), PageLeadingTo("c"),
                               PageLeadingTo("a"), PageLeadingTo("")});
  CHECK(MessageOf(PodsOf(server).List(TestContext())) ==
        "error: the server gave the same page of a list twice");
  CHECK(server.requests().size() == 4);

  const ScriptedServer stuck({PageLeadingTo("a")});
  const auto ignore = [](const ObjectList<core::v1::Pod>&) { return absl::OkStatus(); };
  CHECK(MessageOf(PodsOf(stuck).ForEachPage(TestContext(), {}, ignore)) ==
        "error: the server gave the same page of a list twice");
}

TEST_CASE("a list whose tokens are always new ends after 100,000 pages") {
  client_internal::PageTrail trail;
  int pages = 1;
  while (pages < 200'000 && trail.Follow(std::to_string(pages)).ok()) ++pages;
  CHECK(pages == 100'000);
}

TEST_CASE("the pages of a list count together toward the size limit") {
  const std::vector<Turn> turns = {PageLeadingTo("a", 1000), PageLeadingTo("b", 1000),
                                   PageLeadingTo("", 1000)};
  const ScriptedServer roomy(turns, {.max_response_bytes = 3200});
  CHECK(Ok(PodsOf(roomy).List(TestContext())).items.size() == 3);
  const ScriptedServer tight(turns, {.max_response_bytes = 3000});
  CHECK(LimitOf(PodsOf(tight).List(TestContext())) ==
        "the pages of the list are together longer than the limit of 3000 bytes");
}

TEST_CASE("an event with no end, or one that only says it is huge, ends its watch") {
  const Turn json{.pieces = {R"({"type":"ADDED","object":{"a":")", std::string(1000, 'x')},
                  .ending = Turn::kGoesSilent};
  const Turn protobuf{.pieces = {"\xff\xff\xff\xff"},
                      .headers = {{"Content-Type", std::string(MediaType(Format::kProtobuf))}},
                      .ending = Turn::kGoesSilent};
  for (const Turn& turn : {json, protobuf}) {
    const ScriptedServer server({turn}, {.max_response_bytes = 1000});
    CHECK(LimitOf(Ok(PodsOf(server).Watch(TestContext())).Next(TestContext())) ==
          "a watch event is over the limit of 1000 bytes");
  }
}

TEST_CASE("an object, a list or an event that is nested too deeply is an error") {
  const std::string deep = R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}";
  const ScriptedServer server({{200, {deep}},
                               {200, {R"({"items":[)" + deep + "]}"}},
                               {200, {R"({"type":"ADDED","object":)" + deep + "}"}}});
  for (const std::string& message :
       {MessageOf(PodsOf(server).Get(TestContext(), "a")),
        MessageOf(PodsOf(server).List(TestContext())),
        MessageOf(Ok(PodsOf(server).Watch(TestContext())).Next(TestContext()))}) {
    CHECK_THAT(message, Catch::Matchers::EndsWith("nested deeper than 256 levels"));
  }
}

TEST_CASE("a reply of very many empty items is refused before it is decoded") {
  const std::string limit = "too many objects in lists and maps: the limit is 65536";
  const std::string pod = R"({"spec":{"containers":)" + ArrayOf("{}", 65'537) + "}}";
  const ScriptedServer server({{200, {pod}},
                               {200, {R"({"items":)" + ArrayOf("{}", 65'537) + "}"}},
                               {200, {R"({"type":"ADDED","object":)" + pod + "}"}},
                               {200, {ArrayOf("0", 262'144)}}},
                              kThreeMebibytes);
  CHECK(LimitOf(PodsOf(server).Get(TestContext(), "a")) == limit);
  CHECK(LimitOf(PodsOf(server).List(TestContext())) == limit);
  CHECK(LimitOf(Ok(PodsOf(server).Watch(TestContext())).Next(TestContext())) == limit);
  CHECK(LimitOf(Discovery(server.client()).Refresh(TestContext())) ==
        "too many values: the limit is 262144");
}

TEST_CASE("an error whose body is huge, or has very many causes, keeps its HTTP code") {
  const std::string causes = R"({"kind":"Status","apiVersion":"v1","reason":"Conflict",)"
                             R"("details":{"causes":)" +
                             ArrayOf("{}", 65'537) + "}}";
  for (const Turn& turn :
       {Turn{403, {causes}},
        Turn{.code = 403, .pieces = {std::string(17 << 20, 'x')}, .ending = Turn::kGoesSilent}}) {
    const absl::Status error = PodsOf(ScriptedServer({turn})).Get(TestContext(), "a").status();
    CHECK(IsForbidden(error));
    CHECK(error.message().size() < 2000);
  }
}

TEST_CASE("a write succeeds though the hook for its warnings throws") {
  int warnings = 0;
  const ScriptedServer server({{201, {"{}"}, {{"Warning", R"(299 - "a", 299 - "b")"}}}},
                              {.on_warning = [&](std::string_view) {
                                ++warnings;
                                throw std::runtime_error("no");
                              }});
  CHECK_OK(PodsOf(server).Create(TestContext(), {}));
  CHECK(warnings == 2);
}

}  // namespace
}  // namespace keelson::test
