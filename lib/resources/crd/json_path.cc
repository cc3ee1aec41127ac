// SPDX-License-Identifier: Apache-2.0
#include "resources/crd/json_path.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "keelson/base/json.h"

namespace keelson::resources {

// Each function consumes what it reads, and returns false for what is malformed.
class JsonPath::Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool ReadSteps(std::vector<Step>& steps) {
    while (true) {
      if (Skip("[")) {
        if (!ReadBracket(steps.emplace_back()) || !Skip("]")) return false;
        continue;
      }
      if (Skip("..")) {
        steps.push_back({.type = Step::Type::kDescend});
      } else if (!Skip(".")) {
        return true;
      }
      if (std::string name = ReadName(); !name.empty()) {
        steps.push_back({name == "*" ? Step::Type::kAll : Step::Type::kField, std::move(name)});
      }
    }
  }

 private:
  bool Skip(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void SkipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  std::string_view ReadUntil(std::string_view stops) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string ReadName() {
    constexpr std::string_view kStops = "\\.[]() =!<>,";
    std::string name(ReadUntil(kStops));
    while (Skip("\\") && !rest_.empty()) {
      name += rest_.front();
      rest_.remove_prefix(1);
      name += ReadUntil(kStops);
    }
    return name;
  }

  std::optional<std::string> ReadQuoted() {
    for (const std::string_view quote : {"'", "\""}) {
      if (!Skip(quote)) continue;
      std::string text(ReadUntil(quote));
      Skip(quote);
      return text;
    }
    return std::nullopt;
  }

  std::optional<std::int64_t> ReadInteger() {
    std::int32_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  bool ReadBracket(Step& step) {
    if (Skip("?(")) return ReadFilter(step) && Skip(")");
    if (std::optional<std::string> name = ReadQuoted()) {
      step.name = *std::move(name);
      std::erase(step.name, '\\');
      return true;
    }
    step.type = Step::Type::kSlice;
    if (Skip("*")) return true;
    const std::optional<std::int64_t> index = ReadInteger();
    step.begin = index.value_or(0);
    if (Skip(":")) {
      step.end = ReadInteger();
      return true;
    }
    if (step.begin != -1) step.end = step.begin + 1;
    return index.has_value();
  }

  bool ReadFilter(Step& step) {
    step.type = Step::Type::kFilter;
    SkipSpaces();
    if (!Skip("@") || !ReadSteps(step.operand)) return false;
    SkipSpaces();
    for (const char* comparison : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (!Skip(comparison)) continue;
      step.comparison = comparison;
      SkipSpaces();
      const std::optional<std::string> text = ReadQuoted();
      step.literal = text ? Value(*text) : ParseJson(ReadUntil(" )")).value_or(Value());
      SkipSpaces();
      return !step.literal.is_null();
    }
    return true;
  }

  std::string_view rest_;
};

class JsonPath::Search {
 public:
  const Value* First(std::span<const Step> steps, const Value& value) {
    if (--budget_ < 0) return nullptr;
    if (steps.empty()) return &value;
    const Step& step = steps.front();
    const std::span<const Step> rest = steps.subspan(1);
    switch (step.type) {
      case Step::Type::kField: {
        const Value* member = value.Find(step.name);
        return member != nullptr ? First(rest, *member) : nullptr;
      }
      case Step::Type::kAll:
        return FirstBelow(rest, value);
      case Step::Type::kDescend: {
        const Value* here = First(rest, value);
        return here != nullptr ? here : FirstBelow(steps, value);
      }
      case Step::Type::kSlice:
      case Step::Type::kFilter:
        break;
    }
    return FirstItem(step, rest, value.as_array());
  }

 private:
  const Value* FirstBelow(std::span<const Step> steps, const Value& value) {
    for (const auto& member : value.as_map()) {
      const Value* found = First(steps, member.second);
      if (found != nullptr || budget_ < 0) return found;
    }
    return FirstItem({.type = Step::Type::kSlice}, steps, value.as_array());
  }

  const Value* FirstItem(const Step& step, std::span<const Step> rest, const Value::Array& items) {
    const std::int64_t size = std::ssize(items);
    const auto place = [size](std::int64_t index) {
      return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
    };
    for (std::int64_t i = place(step.begin); i < place(step.end.value_or(size)) && budget_ >= 0;
         ++i) {
      if (step.type == Step::Type::kFilter && !Passes(step, items[i])) continue;
      if (const Value* found = First(rest, items[i])) return found;
    }
    return nullptr;
  }

  bool Passes(const Step& filter, const Value& item) {
    const Value* operand = First(filter.operand, item);
    const std::string& comparison = filter.comparison;
    if (operand == nullptr || comparison.empty()) return operand != nullptr;
    if (*operand == filter.literal) return comparison.ends_with('=') && comparison != "!=";
    if (comparison == "==" || comparison == "!=") return comparison == "!=";
    const bool less = operand->is_number() ? operand->as_double() < filter.literal.as_double()
                                           : operand->as_string() < filter.literal.as_string();
    return less == comparison.starts_with('<');
  }

  int budget_ = 100'000;
};

std::optional<JsonPath> JsonPath::Parse(std::string_view text) {
  JsonPath path;
  Parser parser(text);
  if (text.size() > kMaxSize || !parser.ReadSteps(path.steps_) || !parser.done())
    return std::nullopt;
  return path;
}

const Value* JsonPath::First(const Value& root) const { return Search().First(steps_, root); }

bool JsonPath::ReachesIdentity() const {
  if (steps_.empty() || steps_.front().type != Step::Type::kField) return true;
  const std::string& name = steps_.front().name;
  return name == "metadata" || name == "kind" || name == "apiVersion";
}

}  // namespace keelson::resources
