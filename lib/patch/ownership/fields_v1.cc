// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/fields_v1.h"

#include <algorithm>
#include <utility>

#include "base/json_stream.h"
#include "base/strings.h"

namespace keelson::ownership {
namespace {

class FieldsV1Reader final : public JsonHandler {
 public:
  bool Null() override { return StartMap() && EndMap(); }
  bool Bool(bool /*value*/) override { return false; }
  bool Number(std::string_view /*text*/) override { return false; }
  bool String(std::string_view /*text*/) override { return false; }
  bool StartArray() override { return false; }
  bool EndArray() override { return false; }

  bool StartMap() override {
    const bool skipped = !open_.empty() && (open_.back().skipped || !IsKnownStep(key_));
    open_.push_back({key_, builder_.Open(), skipped});
    return true;
  }

  bool Key(std::string_view key) override {
    key_ = key;
    open_.back().has_dot |= key == ".";
    open_.back().has_steps |= IsKnownStep(key);
    return key == "." || (key.size() >= 2 && key[1] == ':');
  }

  bool EndMap() override {
    const Level level = open_.back();
    open_.pop_back();
    if (open_.empty() || level.skipped) return true;
    const Marks marks = level.has_dot || !level.has_steps ? kMember : 0;
    const Step step{level.key[0], level.key.substr(2)};
    if (step.type == 'f') {
      builder_.Close(level.opened, step, marks);
      return true;
    }
    // One item has many spellings, and steps are compared as text.
    const absl::StatusOr<Value> item = ParseJson(step.text);
    if (!item.ok() || (step.type == 'k' && !item->is_map())) return false;
    builder_.Close(level.opened, {step.type, ToJson(*item)}, marks);
    return step.type != 'i' || item->is_int();
  }

  FieldSet Finish() { return builder_.Finish(); }

 private:
  struct Level {
    std::string_view key;
    std::size_t opened = 0;
    bool skipped = false;
    bool has_dot = false;
    bool has_steps = false;
  };

  static bool IsKnownStep(std::string_view key) { return key.find_first_of("fkvi") == 0; }

  FieldSet::Builder builder_;
  std::vector<Level> open_;
  std::string_view key_;
};

bool NeedsNoEscape(char c) { return c >= ' ' && c != '"' && c != '\\'; }

void AppendStepKey(std::string& out, Step step) {
  const char head[] = {'"', step.type, ':'};
  out.append(head, sizeof head);
  if (std::ranges::all_of(step.text, NeedsNoEscape)) {
    out += step.text;
  } else {
    for (const char c : step.text) {
      if (c == '"' || c == '\\') out += '\\';
      if (static_cast<unsigned char>(c) >= ' ') {
        out += c;
        continue;
      }
      std::string quoted;
      AppendJsonString(quoted, {&c, 1});
      out.append(quoted, 1, quoted.size() - 2);
    }
  }
  out += "\":";
}

void AppendFieldsV1(std::string& out, Place place) {
  out += '{';
  if (place.size() != 0 && place.marks() != 0) out += R"(".":{},)";
  for (std::size_t i = 0; i < place.size(); ++i) {
    if (i != 0) out += ',';
    AppendStepKey(out, place[i].step());
    AppendFieldsV1(out, place[i]);
  }
  out += '}';
}

// Whether every writer of JSON leaves the character as it is.
bool IsNeverEscaped(char c) {
  return NeedsNoEscape(c) && c < '\x7f' && c != '<' && c != '>' && c != '&';
}

// Looks for a marked path whose every name occurs in `json`, with a bounded number of searches.
bool MayMention(std::string_view json, Place place, int& searches) {
  for (std::size_t i = 0; i < place.size(); ++i) {
    const Step step = place[i].step();
    if (--searches < 0) return true;
    constexpr std::size_t kLongestSought = 64;
    const std::string_view name = step.text.substr(0, kLongestSought);
    if (step.type == 'f' && std::ranges::all_of(name, IsNeverEscaped) &&
        json.find(Cat("f:", name)) == std::string_view::npos) {
      continue;
    }
    if (place[i].marks() != 0 || MayMention(json, place[i], searches)) return true;
  }
  return false;
}

void CollectPaths(Place place, const std::string& path, std::size_t limit,
                  std::vector<std::string>& paths) {
  if (place.marks() != 0) paths.push_back(path);
  for (std::size_t i = 0; i < place.size() && paths.size() < limit; ++i) {
    CollectPaths(place[i], Abbreviate(path + Describe(place[i].step()), 1024), limit, paths);
  }
}

}  // namespace

std::optional<FieldSet> ParseFieldsV1(std::string_view json) {
  FieldsV1Reader reader;
  if (!json.empty() && !ReadJson(json, reader).ok()) return std::nullopt;
  return reader.Finish();
}

std::string ToFieldsV1(const FieldSet& set) {
  constexpr std::size_t kUsualNodeSize = 24;
  std::string out;
  out.reserve(set.node_count() * kUsualNodeSize);
  AppendFieldsV1(out, set.root());
  return out;
}

bool MayOverlap(std::string_view json, const FieldSet& paths) {
  int searches = 24;
  return MayMention(json, paths.root(), searches);
}

std::string Describe(Step step) {
  if (step.type == 'f') return Cat(".", step.text);
  if (step.type != 'k') return Cat(step.type == 'v' ? "[=" : "[", step.text, "]");
  const Value keys = ParseJson(step.text).value_or(Value());
  std::string out = "[";
  for (const auto& [name, value] : keys.as_map()) {
    Append(out, out.size() > 1 ? "," : "", name, "=",
           value.is_string() ? Quote(value.as_string()) : ToJson(value));
  }
  return out + "]";
}

std::vector<std::string> DescribeMembers(const FieldSet& set, std::size_t limit) {
  std::vector<std::string> paths;
  CollectPaths(set.root(), "", limit, paths);
  return paths;
}

}  // namespace keelson::ownership
