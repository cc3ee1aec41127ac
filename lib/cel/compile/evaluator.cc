// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/strings.h"
#include "cel/compile/passes.h"
#include "cel/library/library.h"

namespace keelson::cel {
namespace {

// The most operands that any function has.
constexpr std::size_t kMaxArguments = 4;
constexpr std::size_t kArgumentBytesPerStep = 32;

bool IsBool(const Datum& datum) { return datum.kind() == Datum::Kind::kBool; }
// What it is to use `datum` where another kind is needed.
Datum Misused(const Datum& datum) { return datum.is_error() ? datum : NoSuchOverload(); }

bool IsRoute(const Node& node) {
  return node.kind == Node::Kind::kVariable || node.kind == Node::Kind::kLocal ||
         node.kind == Node::Kind::kSelect || node.kind == Node::Kind::kOptionalSelect ||
         node.kind == Node::Kind::kChoice ||
         (node.kind == Node::Kind::kCall && node.name.starts_with("_["));
}

// For `&&`, `||`, `all` and `exists`: one operand that decides outweighs any that fail.
class Verdict {
 public:
  explicit Verdict(bool deciding) : deciding_(deciding), result_(Datum::Bool(!deciding)) {}

  // Returns whether it is still open.
  bool Add(const Datum& operand) {
    const bool decides = IsBool(operand) && operand.as_bool() == deciding_;
    if (decides) result_ = operand;
    if (!IsBool(operand) && !result_.is_error()) result_ = Misused(operand);
    return !decides;
  }

  const Datum& result() const { return result_; }

 private:
  const bool deciding_;
  Datum result_;
};

class Evaluator {
 public:
  Evaluator(std::span<const Datum* const> variables, std::size_t locals, Meter& meter)
      : variables_(variables), locals_(locals), meter_(meter) {}

  // Kubernetes charges 1 for a route, and 1 for each step of it. A route that is an index, or a
  // branch of a choice, is part of another and costs only its steps.
  Datum Evaluate(const Node& node, bool within_route = false) {
    if (!meter_.Work(1)) return Stopped();
    if (!within_route && node.kind != Node::Kind::kChoice && IsRoute(node)) meter_.Charge(1);
    switch (node.kind) {
      case Node::Kind::kConstant:
        return Inside::Alias(node.constant);
      case Node::Kind::kLocal:
        return locals_[node.slot];
      case Node::Kind::kName:
      case Node::Kind::kVariable:
        if (const Datum* bound = variables_[node.slot]) return *bound;
        return Datum::Error(Cat("no such attribute(s): ", node.name));
      case Node::Kind::kSelect:
      case Node::Kind::kOptionalSelect:
      case Node::Kind::kHas:
        return Select(node);
      case Node::Kind::kCall:
        return Call(node);
      case Node::Kind::kAnd:
      case Node::Kind::kOr:
        return Connect(node);
      case Node::Kind::kChoice:
        return Choose(node);
      case Node::Kind::kList:
        return MakeList(node);
      case Node::Kind::kMap:
        return MakeMap(node);
      case Node::Kind::kBind:
        locals_[node.slot] = Evaluate(node.operands[0]);
        return Evaluate(node.operands[1]);
      case Node::Kind::kLoop:
        break;
    }
    return node.loop >= Loop::kOptionalMap ? MapOptional(node) : Iterate(node);
  }

 private:
  // Bytes are decoded each time that they are read from an object.
  Datum Read(Datum part) {
    const Datum* content = part.kind() == Datum::Kind::kOptional ? Inside::Content(part) : &part;
    if (content != nullptr && content->kind() == Datum::Kind::kBytes) {
      meter_.Allocate(content->as_string().size());
    }
    return part;
  }

  Datum Select(const Node& node) {
    const Datum whole = Evaluate(node.operands[0], /*within_route=*/true);
    const Datum name = Inside::Borrowed(Datum::Kind::kString, node.name);
    meter_.Charge(1);
    if (node.kind == Node::Kind::kSelect) return Read(LookUpRequired(whole, name));
    Datum found = Read(LookUpOptional(whole, name));
    if (node.kind == Node::Kind::kOptionalSelect || found.is_error()) return found;
    return Datum::Bool(Inside::Content(found) != nullptr);
  }

  Datum Index(const Node& call) {
    Datum whole = Evaluate(call.operands[0], /*within_route=*/true);
    if (whole.is_error()) return whole;
    if (whole.kind() == Datum::Kind::kOptional && Inside::Content(whole) == nullptr) return whole;
    Datum key = Evaluate(call.operands[1], /*within_route=*/true);
    if (key.is_error()) return key;
    meter_.Charge(1);
    return Read(call.name == "_[_]" ? LookUpRequired(whole, key) : LookUpOptional(whole, key));
  }

  // `or` and `orValue`, which evaluate their argument only if they need it.
  Datum FallBack(const Node& call) {
    Datum optional = Evaluate(call.operands[0]);
    if (optional.kind() != Datum::Kind::kOptional) return Misused(optional);
    const Datum* content = Inside::Content(optional);
    if (content == nullptr) return Evaluate(call.operands[1]);
    return call.name == "or" ? optional : *content;
  }

  Datum Call(const Node& call) {
    if (call.overloads[0]->run == nullptr) return call.has_receiver ? FallBack(call) : Index(call);
    std::array<Datum, kMaxArguments> held;
    const std::span<Datum> arguments(held.data(), call.operands.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Datum& argument = arguments[i] = Evaluate(call.operands[i]);
      if (argument.is_error()) return meter_.Charge(1) ? argument : Stopped();
      if (argument.kind() == Datum::Kind::kString || argument.kind() == Datum::Kind::kBytes) {
        meter_.Work(argument.as_string().size() / kArgumentBytesPerStep);
      }
    }
    for (const Overload* overload : call.overloads) {
      if (!overload->Accepts(arguments)) continue;
      if (!call.is_free && !meter_.Charge(Price(call, overload->pricing, arguments))) break;
      return overload->run({arguments, meter_, call.pattern.get()});
    }
    meter_.Charge(1);
    return NoSuchOverload();
  }

  std::uint64_t Price(const Node& call, const Pricing& pricing, Arguments arguments) {
    if (pricing.walks) return WalkCost(arguments[0], meter_);
    const bool applies = call.overloads.size() == 1 || pricing.charged_when_dynamic;
    return pricing.charge != nullptr && applies ? pricing.charge(arguments) : 1;
  }

  Datum Connect(const Node& node) {
    Verdict verdict(node.kind == Node::Kind::kOr);
    for (const Node& operand : node.operands) {
      if (!verdict.Add(Evaluate(operand))) break;
    }
    return verdict.result();
  }

  Datum Choose(const Node& node) {
    const Datum condition = Evaluate(node.operands[0]);
    if (!IsBool(condition)) return Misused(condition);
    return Evaluate(node.operands[condition.as_bool() ? 1 : 2], /*within_route=*/true);
  }

  // Nothing for an optional item that has no value.
  std::optional<Datum> EvaluateItem(const Node& node) {
    Datum item = Evaluate(node);
    if (!node.if_present) return item;
    if (item.kind() != Datum::Kind::kOptional) return Misused(item);
    const Datum* content = Inside::Content(item);
    return content != nullptr ? std::optional(*content) : std::nullopt;
  }

  Datum MakeList(const Node& node) {
    meter_.Charge(kListCost);
    meter_.Allocate(node.operands.size() * sizeof(Datum));
    std::vector<Datum> items;
    for (const Node& operand : node.operands) {
      std::optional<Datum> item = EvaluateItem(operand);
      if (item && item->is_error()) return *item;
      if (item) items.push_back(*std::move(item));
    }
    return Datum::List(std::move(items));
  }

  Datum MakeMap(const Node& node) {
    meter_.Charge(kMapCost);
    meter_.Allocate(node.operands.size() * sizeof(Datum));
    std::vector<std::pair<Datum, Datum>> entries;
    for (std::size_t i = 0; i < node.operands.size(); i += 2) {
      Datum key = Evaluate(node.operands[i]);
      if (key.is_error()) return key;
      if (key.kind() == Datum::Kind::kBytes) return Failure("unsupported key type: bytes");
      std::optional<Datum> value = EvaluateItem(node.operands[i + 1]);
      if (value && value->is_error()) return *value;
      if (value) entries.emplace_back(std::move(key), *std::move(value));
    }
    return Datum::Map(std::move(entries));
  }

  Datum MapOptional(const Node& loop) {
    const std::int64_t before = meter_.cost();
    Datum optional = Evaluate(loop.operands[0]);
    const std::uint64_t range_cost = meter_.cost() - before;
    meter_.Charge(PriceOf(loop.loop).fixed);
    if (optional.kind() != Datum::Kind::kOptional) return Misused(optional);
    if (Inside::Content(optional) == nullptr) return meter_.Charge(1) ? optional : Stopped();
    meter_.Charge(range_cost + PriceOf(loop.loop).each);
    locals_[loop.slot] = *Inside::Content(optional);
    Datum result = Evaluate(loop.operands[1]);
    return loop.loop == Loop::kOptionalMap ? Datum::Some(std::move(result)) : result;
  }

  // Gives `take` what the body makes of each item that the filter lets by, until it returns false.
  // Returns the error of a filter.
  template <typename Taker>
  std::optional<Datum> ForEachResult(const Node& loop, const Datum& range, Taker take) {
    const bool is_list = range.kind() == Datum::Kind::kList;
    const bool has_two = loop.loop_variables.size() == 2;
    const std::uint64_t price = PriceOf(loop.loop).each;
    for (std::size_t i = 0; i < Inside::Size(range) && meter_.Charge(price); ++i) {
      Datum* const bound = &locals_[loop.slot];
      if (is_list) {
        bound[0] = Datum::Int(static_cast<std::int64_t>(i));
        bound[has_two ? 1 : 0] = Read(Inside::Item(range, i));
      } else {
        bound[0] = Inside::Key(range, i);
        if (has_two) bound[1] = Read(Inside::Member(range, i));
      }
      if (loop.filter() != nullptr) {
        const Datum wanted = Evaluate(*loop.filter());
        if (!IsBool(wanted)) return Misused(wanted);
        if (!wanted.as_bool()) continue;
      }
      if (take(Evaluate(loop.operands.back()))) continue;
      // Kubernetes finds out that it is done only when it comes to the next item.
      if (price > 0 && i + 1 < Inside::Size(range)) meter_.Charge(price - 1);
      break;
    }
    return std::nullopt;
  }

  Datum Iterate(const Node& loop) {
    Datum range = Evaluate(loop.operands[0]);
    if (range.kind() != Datum::Kind::kList && range.kind() != Datum::Kind::kMap) {
      if (range.is_error()) return range;
      return Datum::Error(Cat("got '", TypeNameOf(range), "', expected iterable type"));
    }
    meter_.Charge(PriceOf(loop.loop).fixed);
    if (loop.loop == Loop::kExistsOne) return HoldsForOne(loop, range);
    if (loop.loop == Loop::kCollect) return CollectList(loop, range);
    if (loop.loop > Loop::kCollect) return CollectMap(loop, range);
    Verdict verdict(loop.loop == Loop::kExists);
    ForEachResult(loop, range, [&](const Datum& holds) { return verdict.Add(holds); });
    return verdict.result();
  }

  Datum HoldsForOne(const Node& loop, const Datum& range) {
    std::optional<Datum> failure;
    std::size_t count = 0;
    ForEachResult(loop, range, [&](const Datum& holds) {
      if (!IsBool(holds)) failure = Misused(holds);
      if (!failure && holds.as_bool() && meter_.Charge(PriceOf(loop.loop).each_kept)) ++count;
      return !failure;
    });
    return failure.value_or(Datum::Bool(count == 1));
  }

  Datum CollectList(const Node& loop, const Datum& range) {
    std::vector<Datum> items;
    const std::optional<Datum> failure = ForEachResult(loop, range, [&](Datum item) {
      meter_.Charge(PriceOf(loop.loop).each_kept);
      return !items.emplace_back(std::move(item)).is_error();
    });
    return failure ? *failure : Datum::List(std::move(items));
  }

  Datum CollectMap(const Node& loop, const Datum& range) {
    std::vector<std::pair<Datum, Datum>> entries;
    std::optional<Datum> failure;
    const std::optional<Datum> filter_failure = ForEachResult(loop, range, [&](const Datum& made) {
      meter_.Charge(PriceOf(loop.loop).each_kept);
      if (loop.loop == Loop::kCollectValues) {
        return !entries.emplace_back(locals_[loop.slot], made).second.is_error();
      }
      if (made.kind() != Datum::Kind::kMap) failure = Misused(made);
      if (failure || !meter_.Allocate(Inside::Size(made) * sizeof entries[0])) return false;
      for (std::size_t i = 0; i < Inside::Size(made); ++i) {
        entries.emplace_back(Inside::Key(made, i), Inside::Member(made, i));
      }
      return true;
    });
    if (failure || filter_failure) return failure ? *failure : *filter_failure;
    const std::size_t count = entries.size();
    Datum map = Datum::Map(std::move(entries));
    const bool is_whole = map.is_error() || Inside::Size(map) == count;
    return is_whole ? map : Failure("insert failed: key already exists");
  }

  const std::span<const Datum* const> variables_;
  absl::InlinedVector<Datum, 4> locals_;
  Meter& meter_;
};

}  // namespace

Datum Run(const Node& root, std::span<const Datum* const> variables, std::size_t locals,
          Meter& meter) {
  return Evaluator(variables, locals, meter).Evaluate(root);
}

}  // namespace keelson::cel
