// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <utility>
#include <vector>

#include "keelson/meta/errors.h"
#include "keelson/runtime/wire.h"
#include "runtime/widgets.h"

namespace keelson::test {
namespace {

using Events = std::vector<std::pair<EventType, std::string>>;

void Drain(EventDecoder& decoder, Events& events) {
  while (const auto event = Ok(decoder.Next())) events.emplace_back(event->type, event->object);
}

TEST_CASE("a stream cut at any offset gives each event as soon as it is whole") {
  const Format format = GENERATE(Format::kJson, Format::kYaml, Format::kProtobuf);
  Widget widget;
  widget.mutable_spec()->set_note("é}\\\"{\n\n---\n...\n");
  const Events sent = {{EventType::kAdded, Ok(Encode(widget, format))},
                       {EventType::kBookmark, Ok(Encode(Widget(), format))},
                       {EventType::kError, Ok(Encode(meta::v1::Status(), format))}};
  std::string stream;
  std::vector<std::size_t> ends;
  for (const auto& [type, object] : sent) {
    REQUIRE_OK(AppendEvent(stream, format, type, object));
    ends.push_back(stream.size() - (format == Format::kJson ? 1 : 0));
  }
  EventDecoder trickled(format);
  Events dripped;
  for (std::size_t cut = 0; cut < stream.size(); ++cut) {
    EventDecoder decoder(format);
    Events received;
    decoder.Feed(stream.substr(0, cut));
    Drain(decoder, received);
    REQUIRE(std::ssize(received) == std::ranges::upper_bound(ends, cut) - ends.begin());
    decoder.Feed(stream.substr(cut));
    Drain(decoder, received);
    REQUIRE(received == sent);
    trickled.Feed(stream.substr(cut, 1));
    Drain(trickled, dripped);
  }
  CHECK(dripped == sent);
}

TEST_CASE("JSON events need be neither compact nor in the usual order") {
  EventDecoder decoder(Format::kJson);
  decoder.Feed("{\n \"object\": {\"a\": [1]},\n \"type\": \"DELETED\"\n}");
  Events received;
  Drain(decoder, received);
  CHECK(received == Events{{EventType::kDeleted, R"({"a": [1]})"}});
}

TEST_CASE("a malformed or oversized event fails the stream") {
  const auto [format, stream] = GENERATE(table<Format, std::string>({
      {Format::kJson, "<html>"},
      {Format::kJson, R"({"type":"RENAMED","object":{}})"},
      {Format::kJson, R"({"type":"ADDED","object":null})"},
      {Format::kJson, R"({"object":")" + std::string(100, 'x')},
      {Format::kYaml, "type: [\n...\n"},
      {Format::kProtobuf, "\x7f\xff\xff\xff"},
      {Format::kProtobuf, std::string(4, '\0')},
  }));
  EventDecoder decoder(format, 100);
  decoder.Feed(stream);
  CHECK(IsBadRequest(decoder.Next().status()));
  CHECK(IsBadRequest(decoder.Next().status()));
}

}  // namespace
}  // namespace keelson::test
