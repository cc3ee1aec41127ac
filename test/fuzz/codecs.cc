// SPDX-License-Identifier: Apache-2.0
//
// JSON, YAML and protobuf: to trees, to objects and to watch events.
#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "base/utf8.h"
#include "fuzz/samples.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/wire.h"

namespace keelson::fuzz {
namespace {

Kind KindFor(const Object& object) {
  const Kind* known = AnyCodec().scheme().Find(object.gvk());
  return known != nullptr ? *known : Kind{.gvk = object.gvk()};
}

// Unlike a merge patch, this also goes into lists.
Value WithoutNullMembers(Value value) {
  if (value.is_array()) {
    for (Value& item : value.mutable_array()) item = WithoutNullMembers(std::move(item));
  } else if (value.is_map()) {
    Value kept = Value::Map();
    for (auto& [key, member] : value.mutable_map()) {
      if (!member.is_null()) kept.Ensure(key) = WithoutNullMembers(std::move(member));
    }
    return kept;
  }
  return value;
}

// An Unstructured shows no metadata when that is empty, so neither does this.
Value WithoutUnsetFields(const Object& object) {
  Value tree = WithoutNullMembers(ToValue(object));
  if (tree["metadata"].as_map().empty()) tree.mutable_map().Erase("metadata");
  return tree;
}

// Returns what `object` is after a trip through `format`.
Object CheckRoundTrip(const Object& object, Format format) {
  const auto encode = [&](const Object& from) {
    return Must(Encode(from, format), "what was decoded encodes");
  };
  const auto decode = [&](std::string_view bytes) {
    return Must(Decode(bytes, format, KindFor(object)), "what was encoded decodes");
  };
  std::string bytes = encode(object);
  Object again = decode(bytes);
  std::string next = encode(again);
  if (next != bytes && format != Format::kProtobuf) {
    // As in Kubernetes, a zero time or an empty union is written as null, which is read as unset.
    RequireSameTree(WithoutUnsetFields(object), WithoutUnsetFields(again),
                    "a trip drops nothing but nulls");
    bytes = std::exchange(next, encode(decode(next)));
  }
  RequireSame(bytes, next, "an encoding is a fixed point");
  return again;
}

// The events in a stream that arrives `piece` bytes at a time, and whether it ends in an error.
std::string EventsIn(std::string_view stream, Format format, std::size_t piece) {
  EventDecoder decoder(format);
  std::string events;
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    decoder.Feed(stream.substr(at, piece));
    while (true) {
      const absl::StatusOr<std::optional<EventDecoder::Event>> next = decoder.Next();
      if (Refused(next.status())) return Cat(events, "refused");
      if (!next->has_value()) break;
      Append(events, EventTypeName((*next)->type), (*next)->object);
    }
  }
  return events;
}

void CheckEvents(std::string_view stream, Format format) {
  RequireSame(EventsIn(stream, format, stream.size()),
              EventsIn(stream, format, 1 + stream.size() / 7),
              "where a stream is cut makes no difference");
}

Texts ObjectsAndEvents(Format format) {
  Texts seeds = EncodedObjects(format);
  std::string stream;
  for (const EventType type : {EventType::kAdded, EventType::kError}) {
    RequireOk(AppendEvent(stream, format, type, seeds.back()), "a seed encodes");
  }
  seeds.push_back(stream);
  return seeds;
}

Texts JsonSeeds() {
  Texts seeds = ObjectsAndEvents(Format::kJson);
  // No encoder writes this zero time or this empty union.
  seeds.emplace_back(
      R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
      "metadata": {"deletionTimestamp": "0001-01-01T00:00:00Z"},
      "spec": {"versions": [{"schema": {"openAPIV3Schema": {"items": []}}}]}})");
  return seeds;
}

void CheckJson(std::string_view input) {
  CheckEvents(input, Format::kJson);
  const absl::StatusOr<Value> tree = ParseJson(input);
  if (!Refused(tree.status())) {
    const std::string text = ToJson(*tree, static_cast<int>(input.size() % 2));
    Require(IsValidUtf8(text), "JSON is written in UTF-8");
    RequireSameTree(*tree, Must(ParseJson(text), "JSON reads back"), "JSON reads back the same");
  }

  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(input, Format::kJson);
  if (Refused(claimed.status())) return;
  const Kind* known = AnyCodec().scheme().Find(*claimed);
  const Kind kind = known != nullptr ? *known : Kind{.gvk = {"example.com", "v1", "Note"}};
  DecodeReport report;
  const absl::StatusOr<Object> object = Decode(input, Format::kJson, kind, &report);
  if (Refused(object.status())) return;
  RequireOk(tree.status(), "what decodes as an object is JSON");
  const Object again = CheckRoundTrip(*object, Format::kJson);
  if (again.message() != nullptr) {
    RequireSameTree(ToValue(again), ToValue(CheckRoundTrip(again, Format::kProtobuf)),
                    "protobuf keeps all that JSON shows");
  }
}

void CheckYaml(std::string_view input) {
  Texts duplicates;
  const absl::StatusOr<std::vector<Value>> documents =
      ParseYamlDocuments(input, {.duplicates = &duplicates});
  if (Refused(documents.status())) return;
  for (const Value& document : *documents) {
    RequireSameTree(document, Must(ParseYaml(ToYaml(document)), "YAML reads back"),
                    "YAML reads back the same");
    RequireSameTree(document, Must(ParseJson(ToJson(document)), "a document has a JSON form"),
                    "JSON holds all of a document");
  }
  DecodeReport report;
  const absl::StatusOr<std::vector<Object>> objects = AnyCodec().DecodeManifest(input, &report);
  if (Refused(objects.status())) return;
  for (const Object& object : *objects) CheckRoundTrip(object, Format::kYaml);
}

Texts YamlSeeds() {
  Texts seeds = EncodedObjects(Format::kYaml);
  seeds.insert(seeds.end(),
               {"a: &x {b: [1, 0x1f, 0o7, 1_000, .5, 1e3, yes, ~]}\nc: *x\nd:\n  <<: [*x]\n",
                "- |+\n  a\n\n- >2-\n   b\n  c\n- 'd''e'\n- \"\\u00e9\\x41\\\n f\"\n",
                "%YAML 1.1\n---\n? 1\n: !!binary YQ==\n...\n--- !!str 2001-01-01 # c\n",
                R"({"a": 1} {"b": [2]})",
                std::string("\xff\xfe"
                            "a\0:\0 \0"
                            "1\0",
                            10)});
  return seeds;
}

void CheckProtobuf(std::string_view input) {
  CheckEvents(input, Format::kProtobuf);
  if (DetectFormat(input) != Format::kProtobuf) return;
  Refused(AnyCodec().DecodeManifest(input).status());
  const absl::StatusOr<Object> object = AnyCodec().Decode(input);
  if (Refused(object.status())) return;
  Require(Equal(*object, CheckRoundTrip(*object, Format::kProtobuf)),
          "protobuf reads back the same");
  // One object that no JSON client can read would fail every list that it is in.
  const std::string json = Must(Encode(*object, Format::kJson), "what was decoded encodes");
  Require(IsValidUtf8(json), "JSON is written in UTF-8");
  Must(Decode(json, Format::kJson, KindFor(*object)), "what protobuf brings can be read as JSON");
}

}  // namespace

Target JsonTarget() {
  return {"json", CheckJson, JsonSeeds,
          [] {
            return WordsOf(VariedKinds(), {"\\u0000", "\\ud83d", "\\ude00", "-0.0", "1e308",
                                           "\":", "9223372036854775808", "{}", "[]"});
          },
          true};
}

Target YamlTarget() {
  return {"yaml", CheckYaml, YamlSeeds, [] {
            return Texts{"\n---\n",   "\n...\n",      "<<: ",         "&a ",          "*a",
                         "? ",        ": ",           "- ",           "|-\n",         ">+\n",
                         "!!binary ", "!!float ",     "!!int ",       "!!str ",       "!!null ",
                         "!!bool ",   "!!timestamp ", "!!merge ",     ".inf",         ".nan",
                         "0b1",       "0x",           "1:30",         "off",          "\\U0001F600",
                         "\xc2\x85",  "\xe2\x80\xa8", "\xef\xbb\xbf", "kind: List\n", "items:\n"};
          }};
}

Target ProtobufTarget() {
  return {"protobuf", CheckProtobuf, [] { return ObjectsAndEvents(Format::kProtobuf); },
          [] {
            return Texts{std::string("k8s\0", 4),
                         "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                         "\xff\xff\xff\xff\x07",
                         "List",
                         "1.5Gi",
                         "{}",
                         "null"};
          }};
}

}  // namespace keelson::fuzz
