// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>

#include "keelson/meta/quantity.h"
#include "keelson/runtime/random_object.h"
#include "legacy/views.h"

namespace keelson::test {
namespace {

constexpr std::uint64_t kSeeds = 20;

// Gives a value to the few fields whose random text a historical version would refuse.
void MakeConvertible(Value& value, bool known_phase) {
  if (value.is_array()) {
    for (Value& item : value.mutable_array()) MakeConvertible(item, known_phase);
  }
  if (!value.is_map()) return;
  // A flat controller always has a template, as a valid one does.
  if (Value* spec = value.Find("spec"); spec != nullptr && (*spec)["template"].is_null()) {
    spec->Ensure("template") = Value::Map();
  }
  for (auto& [key, member] : value.mutable_map()) {
    MakeConvertible(member, known_phase);
    if (!member.is_string()) continue;
    if (key == "resourceVersion") member = std::to_string(1 + member.as_string().size());
    if (key == "phase" && known_phase)
      member = member.as_string().size() % 2 ? "Pending" : "Failed";
  }
}

// It has the newest features, and is not valid.
Object RandomStored(const Kind& view, std::uint64_t seed, bool known_phase) {
  const Kind& kind = *legacy::KindIn("v1", view.gvk.kind);
  Value tree = ToValue(RandomObject(kind, seed, {.density = 0.9}));
  MakeConvertible(tree, known_phase);
  if (kind.gvk.kind == "Binding") tree.Ensure("target") = Tree("{name: n1}");
  return Ok(FromValue(tree, kind));
}

// As a client gets it.
Object Fetched(const Object& stored, const Kind& view) {
  const Object shown = Ok(LegacyScheme().Convert(stored, view.gvk));
  return Ok(Codec(LegacyScheme()).Decode(Ok(Encode(shown, Format::kJson))));
}

std::vector<Kind> HistoricalKinds() {
  std::vector<Kind> kinds = LegacyScheme().kinds();
  std::erase_if(kinds, [](const Kind& kind) {
    return !kind.gvk.group.empty() || kind.gvk.version == "v1" ||
           legacy::KindIn(kind.gvk.version, kind.gvk.kind)->gvk != kind.gvk;
  });
  REQUIRE(kinds.size() == 3 * 20);
  return kinds;
}

TEST_CASE("a round trip through v1 keeps all that a historical version shows") {
  for (const Kind& kind : HistoricalKinds()) {
    for (std::uint64_t seed = 0; seed < (kind.plural.empty() ? 4 : kSeeds); ++seed) {
      CAPTURE(kind.gvk.ToString(), seed);
      Object view = Fetched(RandomStored(kind, seed, true), kind);
      // A write repacks endpoints, once.
      if (kind.gvk.kind.starts_with("Endpoints")) {
        view = Fetched(Ok(legacy::ConvertTo("v1", view)), kind);
      }
      std::vector<std::string> lost;
      const Object stored = Ok(legacy::ConvertTo("v1", view, &lost));
      REQUIRE(ToString(Diff(view, Ok(legacy::ConvertTo(kind.gvk.version, stored, &lost)))) == "");
      REQUIRE(lost == std::vector<std::string>{});
    }
  }
}

// Whether a field at `path` is, or is within, one of `fields`. Diff writes map keys in another way.
bool IsWithin(const std::string& path, const std::vector<std::string>& fields) {
  return std::ranges::any_of(fields, [&](const std::string& field) {
    return path.starts_with(field) || field.starts_with(path) ||
           (field.ends_with(']') && path.starts_with(field.substr(0, field.rfind('['))));
  });
}

bool SaysNothing(const Value& value) {
  if (!value.is_map()) return value.is_null() || value == Value(false);
  return std::ranges::all_of(value.as_map(),
                             [](const auto& member) { return SaysNothing(member.second); });
}

// An unset field may gain a default, false or {} may become unset, and an amount may be respelled.
bool LosesNothing(const Difference& change) {
  if (!change.before || SaysNothing(*change.before)) return true;
  const absl::StatusOr<Quantity> before = Quantity::Parse(change.before->as_string());
  return before.ok() && change.after && before == Quantity::Parse(change.after->as_string());
}

TEST_CASE("every field that a round trip from v1 drops is reported") {
  for (const Kind& kind : HistoricalKinds()) {
    // Endpoints are repacked, and so do not compare by position.
    if (kind.plural.empty() || kind.plural == "endpoints") continue;
    for (std::uint64_t seed = 0; seed < kSeeds / 2; ++seed) {
      const Object stored = RandomStored(kind, seed, true);
      // These are dropped on purpose, shown in another field, or sorted.
      std::vector<std::string> lost = {"metadata.selfLink", "spec.template.metadata.selfLink",
                                       "status.loadBalancer", "spec.externalIPs"};
      if (legacy::IsFlat(kind.gvk.version)) lost.emplace_back("status.containerStatuses");
      const Object view = Ok(legacy::ConvertTo(kind.gvk.version, stored, &lost));
      for (const Difference& change : Diff(stored, Ok(legacy::ConvertTo("v1", view)))) {
        CAPTURE(kind.gvk.ToString(), seed, ToString({change}));
        REQUIRE((LosesNothing(change) || IsWithin(change.path, lost)));
      }
    }
  }
}

TEST_CASE("a GET and then a PUT through any version changes nothing") {
  for (const Kind& kind : HistoricalKinds()) {
    for (std::uint64_t seed = 0; seed < kSeeds && !kind.plural.empty(); ++seed) {
      CAPTURE(kind.gvk.ToString(), seed);
      const Object stored = RandomStored(kind, seed, seed % 2 == 0);
      const Object updated = Ok(legacy::UpdateFromView(stored, Fetched(stored, kind)));
      REQUIRE(ToString(Diff(stored, updated)) == "");
    }
  }
}

TEST_CASE("a PUT that changes one annotation changes nothing else") {
  for (const Kind& kind : HistoricalKinds()) {
    for (std::uint64_t seed = 0; seed < kSeeds / 2 && !kind.plural.empty(); ++seed) {
      CAPTURE(kind.gvk.ToString(), seed);
      const Object stored = RandomStored(kind, seed, false);
      Object wanted = stored;
      (*wanted.mutable_metadata()->mutable_annotations())["edited"] = "yes";
      REQUIRE(ToString(Diff(wanted, Ok(legacy::UpdateFromView(stored, Fetched(wanted, kind))))) ==
              "");
    }
  }
}

}  // namespace
}  // namespace keelson::test
