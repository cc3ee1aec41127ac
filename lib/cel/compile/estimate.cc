// SPDX-License-Identifier: Apache-2.0
//
// The estimate decides which definitions are accepted, so it gives Kubernetes' number exactly, also
// where that is no true bound.
#include <algorithm>

#include "cel/compile/passes.h"
#include "cel/library/library.h"

namespace keelson::cel {
namespace {

// All that is known of a node.
struct Outlook {
  std::uint64_t cost = 0;
  std::optional<Extent> size;
  // Of the items or values of a collection that the expression itself makes.
  std::optional<Extent> item_size;
  // Whether it is reached from a variable by fields and indexes alone, and if so, what the
  // declarations say is there, or null.
  bool has_route = false;
  const Type* declared = nullptr;
};

Extent Hull(const Extent& a, const Extent& b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

std::optional<Extent> HullOfBoth(const std::optional<Extent>& a, const std::optional<Extent>& b) {
  return a && b ? std::optional(Hull(*a, *b)) : std::nullopt;
}

bool IsScalar(const Type& type) {
  using enum Type::Kind;
  const Type::Kind kind = type.kind();
  if (kind == kOptional) return IsScalar(type.parameters()[0]);
  return (kind >= kBool && kind <= kDouble) || kind == kTimestamp || kind == kDuration;
}

std::optional<Extent> DeclaredSize(const Type* declared) {
  if (declared == nullptr || !declared->traits().max_size) return std::nullopt;
  return Extent{0, *declared->traits().max_size};
}

class Estimator {
 public:
  explicit Estimator(const Declarations& declarations)
      : declarations_(declarations), self_(Declared("self")) {}

  Outlook Visit(const Node& node) {
    Outlook outlook = Survey(node);
    if (!outlook.size) outlook.size = DeclaredSize(outlook.declared);
    if (!outlook.size && IsScalar(node.type)) outlook.size = {1, 1};
    return outlook;
  }

 private:
  enum class Part { kKey, kItem, kIndex };

  const Type* Declared(std::string_view variable) const {
    const auto found = declarations_.find(variable);
    if (found == declarations_.end()) return nullptr;
    const Type& type = found->second;
    return type.kind() == Type::Kind::kOptional ? type.parameters().data() : &type;
  }

  // Kubernetes takes the first step of any route for `self`. So a part of a computed value, and
  // the name of a type, have the size of that.
  const Type* PartOf(const Outlook& whole, Part part) const {
    if (!whole.has_route) return self_;
    if (whole.declared == nullptr || part == Part::kIndex) return nullptr;
    const std::span<const Type> parts = whole.declared->parameters();
    if (part == Part::kKey) return parts.size() == 2 ? parts.data() : nullptr;
    return parts.empty() ? nullptr : &parts.back();
  }

  const Type* FieldOf(const Outlook& whole, std::string_view name) const {
    if (!whole.has_route) return self_;
    if (whole.declared == nullptr) return nullptr;
    // Only the map of a device's attributes is looked into by a field's name.
    const std::span<const Type> parts = whole.declared->parameters();
    if (!parts.empty() && parts.back().kind() == Type::Kind::kAny) return &parts.back();
    const auto field = whole.declared->fields().find(name);
    return field != whole.declared->fields().end() ? &field->second.type : nullptr;
  }

  static Outlook Routed(std::uint64_t cost, const Type* declared) {
    return {.cost = cost, .has_route = true, .declared = declared};
  }

  Outlook Survey(const Node& node) {
    switch (node.kind) {
      case Node::Kind::kConstant:
        if (node.constant.kind() == Datum::Kind::kType) return Routed(1, self_);
        return {.size = Extent{SizeOf(node.constant), SizeOf(node.constant)}};
      case Node::Kind::kName:
      case Node::Kind::kVariable:
        return Routed(1, Declared(node.name));
      case Node::Kind::kLocal:
        return locals_[node.slot];
      case Node::Kind::kSelect:
        return SurveySelection(node);
      case Node::Kind::kOptionalSelect:
        return {Plus(1, Visit(node.operands[0]).cost)};
      case Node::Kind::kCall:
        return SurveyCall(node);
      case Node::Kind::kChoice:
        return SurveyChoice(node);
      case Node::Kind::kList:
        return SurveyCollection(node, 1, kListCost);
      case Node::Kind::kMap:
        return SurveyCollection(node, 2, kMapCost);
      case Node::Kind::kLoop:
        return SurveyLoop(node);
      case Node::Kind::kBind:
        return SurveyBind(node);
      case Node::Kind::kHas:
      case Node::Kind::kAnd:
      case Node::Kind::kOr:
        break;
    }
    Outlook sum;
    for (const Node& operand : node.operands) sum.cost = Plus(sum.cost, Visit(operand).cost);
    return sum;
  }

  Outlook SurveySelection(const Node& node) {
    const Outlook whole = Visit(node.operands[0]);
    const Type::Kind kind = node.operands[0].type.kind();
    const bool is_priced = kind == Type::Kind::kMap || kind == Type::Kind::kObject;
    return Routed(Plus(whole.cost, is_priced ? 1 : 0), FieldOf(whole, node.name));
  }

  Outlook SurveyChoice(const Node& node) {
    const Outlook yes = Visit(node.operands[1]), no = Visit(node.operands[2]);
    return {Plus(Visit(node.operands[0]).cost, std::max(yes.cost, no.cost)),
            Hull(yes.size.value_or(Extent()), no.size.value_or(Extent())),
            HullOfBoth(yes.item_size, no.item_size)};
  }

  Outlook SurveyCollection(const Node& node, std::size_t stride, std::uint64_t own_cost) {
    const std::size_t count = node.operands.size() / stride;
    Outlook outlook{own_cost, Extent{count, count}, Extent{count == 0 ? 0 : kUnbounded, 0}};
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Outlook part = Visit(node.operands[i]);
      outlook.cost = Plus(outlook.cost, part.cost);
      if (i % stride != stride - 1) continue;
      outlook.item_size = Hull(*outlook.item_size, part.size.value_or(Extent()));
    }
    return outlook;
  }

  Outlook SurveyCall(const Node& call) {
    std::vector<Outlook> parts;
    std::vector<Operand> operands;
    Outlook outlook;
    for (const Node& node : call.operands) {
      const Outlook& part = parts.emplace_back(Visit(node));
      const Type* item = part.has_route ? PartOf(part, Part::kItem) : nullptr;
      operands.push_back({node.type, part.size, DeclaredSize(item).value_or(Extent()),
                          node.kind == Node::Kind::kConstant ? &node.constant : nullptr});
      outlook.cost = Plus(outlook.cost, part.cost);
    }
    std::uint64_t own_cost = 0;
    for (const Overload* overload : call.overloads) {
      const auto price = overload->pricing.estimate;
      const Estimate estimate = price != nullptr ? price(operands) : Estimate();
      own_cost = std::max(own_cost, estimate.cost);
      if (estimate.size) outlook.size = Hull(outlook.size.value_or(*estimate.size), *estimate.size);
    }
    outlook.cost = Plus(outlook.cost, own_cost);
    if (call.name == "dyn") return {outlook.cost, parts[0].size, parts[0].item_size};
    if (call.name == "_+_") outlook.item_size = HullOfBoth(parts[0].item_size, parts[1].item_size);
    if (call.name != "_[_]" || call.operands[0].type.kind() == Type::Kind::kOptional)
      return outlook;
    return {outlook.cost, parts[0].item_size, std::nullopt, true, PartOf(parts[0], Part::kItem)};
  }

  Outlook SurveyBind(const Node& bind) {
    const Outlook value = Visit(bind.operands[0]);
    locals_.push_back({1, value.size, value.item_size, true, value.declared});
    const Outlook body = Visit(bind.operands[1]);
    locals_.pop_back();
    return {Plus(kListCost, Plus(value.cost, body.cost)), body.size, body.item_size};
  }

  Outlook LoopVariable(const Outlook& range, Part part) const {
    Outlook variable = Routed(1, PartOf(range, part));
    if (variable.declared == nullptr && part == Part::kItem) variable.size = range.item_size;
    return variable;
  }

  Outlook SurveyLoop(const Node& loop) {
    const Outlook range = Visit(loop.operands[0]);
    const bool over_list = loop.operands[0].type.kind() == Type::Kind::kList;
    if (loop.loop >= Loop::kOptionalMap) {
      locals_.push_back(Routed(1, nullptr));
    } else if (loop.loop_variables.size() == 1) {
      locals_.push_back(LoopVariable(range, over_list ? Part::kItem : Part::kKey));
    } else {
      locals_.push_back(LoopVariable(range, over_list ? Part::kIndex : Part::kKey));
      locals_.push_back(LoopVariable(range, Part::kItem));
    }
    const std::uint64_t filter = loop.filter() != nullptr ? Visit(*loop.filter()).cost : 0;
    const Outlook body = Visit(loop.operands.back());
    locals_.resize(loop.slot);

    const LoopPrice price = PriceOf(loop.loop);
    // The range of these is written out twice: to see if it has a value, and to take that.
    if (loop.loop >= Loop::kOptionalMap) {
      return {Plus(Times(range.cost, 2), Plus(body.cost, price.fixed + price.each + kListCost)),
              IsScalar(loop.type) ? Extent{1, 1} : Extent()};
    }
    const Extent count = range.size.value_or(Extent());
    const std::uint64_t each = Plus(Plus(filter, body.cost), price.each + price.each_kept);
    Outlook outlook{Plus(range.cost, Plus(price.fixed, Times(count.max, each)))};
    if (loop.loop < Loop::kCollect) return outlook;
    outlook.cost = Plus(outlook.cost, loop.loop == Loop::kCollect ? kListCost : kMapCost);
    outlook.size = count;
    if (loop.loop == Loop::kCollect) outlook.item_size = {0, body.size.value_or(Extent()).max};
    return outlook;
  }

  const Declarations& declarations_;
  const Type* const self_;
  // What it is to read each.
  std::vector<Outlook> locals_;
};

}  // namespace

LoopPrice PriceOf(Loop loop) {
  switch (loop) {
    case Loop::kAll:
      return {.fixed = 1, .each = 3};
    case Loop::kExists:
      return {.fixed = 1, .each = 4};
    case Loop::kExistsOne:
      return {.fixed = 2, .each_kept = 2};
    case Loop::kCollect:
      return {.fixed = 1, .each_kept = 2 + kListCost};
    case Loop::kCollectValues:
      return {.fixed = 1, .each_kept = 3};
    case Loop::kCollectEntries:
      return {.fixed = 1, .each_kept = 2};
    case Loop::kOptionalMap:
      return {.fixed = 1, .each = 2};
    case Loop::kOptionalFlatMap:
      break;
  }
  return {.fixed = 1, .each = 1};
}

std::uint64_t EstimateCost(const Node& root, const Declarations& declarations) {
  return Estimator(declarations).Visit(root).cost;
}

}  // namespace keelson::cel
