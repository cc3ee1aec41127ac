// SPDX-License-Identifier: Apache-2.0
#include "server/custom/json_path.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "keelson/base/json.h"

namespace keelson::custom {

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
    step.type = Step::Type::kUnion;
    do {
      SkipSpaces();
      if (!ReadSelector(step.choices.emplace_back())) return false;
      SkipSpaces();
    } while (Skip(","));
    if (step.choices.size() == 1) step = Step(std::move(step.choices.front()));
    return true;
  }

  bool ReadSelector(Step& step) {
    if (std::optional<std::string> name = ReadQuoted()) {
      step.name = *std::move(name);
      std::erase(step.name, '\\');
      return true;
    }
    step.type = Step::Type::kSlice;
    if (Skip("*")) return true;
    step.begin = ReadInteger().value_or(0);
    if (Skip(":")) {
      step.end = ReadInteger();
      if (Skip(":")) step.stride = ReadInteger().value_or(1);
    } else if (step.begin != -1) {
      step.end = step.begin + 1;
    }
    return step.stride > 0;
  }

  bool ReadOperand(Operand& operand) {
    SkipSpaces();
    if (Skip("@")) {
      if (!ReadSteps(operand.path)) return false;
    } else {
      const std::optional<std::string> text = ReadQuoted();
      operand.literal = text ? Value(*text) : ParseJson(ReadUntil(" )=!<>")).value_or(Value());
      if (operand.literal.is_null()) return false;
    }
    SkipSpaces();
    return true;
  }

  bool ReadFilter(Step& step) {
    step.type = Step::Type::kFilter;
    if (!ReadOperand(step.left)) return false;
    for (const char* comparison : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (!Skip(comparison)) continue;
      step.comparison = comparison;
      return ReadOperand(step.right);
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
    if (steps.front().type != Step::Type::kDescend) {
      return FirstAfter(steps.front(), steps.subspan(1), value);
    }
    const Value* here = First(steps.subspan(1), value);
    return here != nullptr ? here : FirstBelow(steps, value);
  }

 private:
  const Value* FirstAfter(const Step& step, std::span<const Step> rest, const Value& value) {
    switch (step.type) {
      case Step::Type::kField: {
        const Value* member = value.Find(step.name);
        return member != nullptr ? First(rest, *member) : nullptr;
      }
      case Step::Type::kAll:
        return FirstBelow(rest, value);
      case Step::Type::kUnion:
        for (const Step& choice : step.choices) {
          const Value* found = FirstAfter(choice, rest, value);
          if (found != nullptr || --budget_ < 0) return found;
        }
        return nullptr;
      default:
        return FirstItem(step, rest, value.as_array());
    }
  }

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
         i += step.stride) {
      if (step.type == Step::Type::kFilter && !Passes(step, items[i])) continue;
      if (const Value* found = First(rest, items[i])) return found;
    }
    return nullptr;
  }

  const Value* ValueOf(const Operand& operand, const Value& item) {
    --budget_;
    return operand.literal.is_null() ? First(operand.path, item) : &operand.literal;
  }

  bool Passes(const Step& filter, const Value& item) {
    const Value* left = ValueOf(filter.left, item);
    const std::string& comparison = filter.comparison;
    if (left == nullptr || comparison.empty()) return left != nullptr;
    const Value* right = ValueOf(filter.right, item);
    // Only scalars compare.
    if (right == nullptr || right->is_map() || right->is_array()) return false;
    if (*left == *right) return comparison.ends_with('=') && comparison != "!=";
    if (comparison == "==" || comparison == "!=") return comparison == "!=";
    const bool less = left->is_number() ? left->as_double() < right->as_double()
                                        : left->as_string() < right->as_string();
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

}  // namespace keelson::custom
