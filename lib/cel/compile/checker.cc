// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "cel/compile/passes.h"
#include "cel/compile/unifier.h"
#include "cel/library/library.h"

namespace keelson::cel {
namespace {

// "a.b.c", if the node is no more than that.
std::optional<std::string> DottedName(const Node& node) {
  if (node.kind == Node::Kind::kName) return node.name;
  if (node.kind != Node::Kind::kSelect) return std::nullopt;
  const std::optional<std::string> before = DottedName(node.operands[0]);
  return before ? std::optional(Cat(*before, ".", node.name)) : std::nullopt;
}

bool IsBind(const Node& call) {
  return call.name == "bind" && call.has_receiver && call.operands.size() == 4 &&
         DottedName(call.operands[0]) == "cel";
}

Type TypeOfLiteral(const Datum& literal) {
  switch (literal.kind()) {
    case Datum::Kind::kBool:
      return Type::Bool();
    case Datum::Kind::kInt:
      return Type::Int();
    case Datum::Kind::kUint:
      return Type::Uint();
    case Datum::Kind::kDouble:
      return Type::Double();
    case Datum::Kind::kString:
      return Type::String();
    case Datum::Kind::kBytes:
      return Type::Bytes();
    default:
      return Type::Null();
  }
}

// After the first problem, types are kDyn and nothing more is reported.
class Checker {
 public:
  Checker(const Declarations& declarations, Syntax syntax, Layout& layout)
      : declarations_(declarations), syntax_(syntax), layout_(layout) {}

  std::optional<Problem> CheckAll(Node& root) {
    Check(root);
    if (!problem_) Settle(root);
    if (unifier_.exhausted()) return Problem{0, "the types in the expression are too complex"};
    return std::move(problem_);
  }

 private:
  Type Fail(const Node& at, std::string message) {
    if (!problem_) problem_ = Problem{at.offset, std::move(message)};
    return {};
  }

  std::string Show(const Type& type) { return Abbreviate(unifier_.Resolve(type, true).ToString()); }

  void Settle(Node& node) {
    node.type = unifier_.Resolve(node.type, /*finally=*/true);
    for (Node& operand : node.operands) Settle(operand);
  }

  Type Check(Node& node) {
    unifier_.AllowForNode();
    if (!problem_) node.type = unifier_.Resolve(Infer(node));
    return node.type;
  }

  void Expect(Node& node, const Type& wanted) {
    if (unifier_.Unify(wanted, Check(node))) return;
    Fail(node, Cat("expected type '", Show(wanted), "' but found '", Show(node.type), "'"));
  }

  Type Infer(Node& node) {
    switch (node.kind) {
      case Node::Kind::kName:
        if (std::optional<Type> type = ResolveName(node, node.name)) return *std::move(type);
        return Fail(node, Cat("undeclared reference to '", Abbreviate(node.name), "'"));
      case Node::Kind::kSelect:
      case Node::Kind::kOptionalSelect:
      case Node::Kind::kHas:
        return InferSelection(node);
      case Node::Kind::kCall:
        return syntax_.bind && IsBind(node) ? InferBind(node) : InferCall(node);
      case Node::Kind::kAnd:
      case Node::Kind::kOr:
        for (Node& operand : node.operands) Expect(operand, Type::Bool());
        return Type::Bool();
      case Node::Kind::kChoice:
        return InferChoice(node);
      case Node::Kind::kList:
        return Type::List(Join(node, 0, 1));
      case Node::Kind::kMap: {
        Type key = Join(node, 0, 2);
        return Type::Map(std::move(key), Join(node, 1, 2));
      }
      case Node::Kind::kLoop:
        return InferLoop(node);
      default:
        return TypeOfLiteral(node.constant);
    }
  }

  // Makes `node` what `name` stands for, if anything.
  std::optional<Type> ResolveName(Node& node, std::string name) {
    const auto become = [&](Node::Kind kind, std::size_t slot, Type type) {
      node.kind = kind;
      node.slot = slot;
      node.name = std::move(name);
      node.operands.clear();
      return type;
    };
    for (std::size_t slot = locals_.size(); slot-- > 0;) {
      if (locals_[slot].first == name)
        return become(Node::Kind::kLocal, slot, locals_[slot].second);
    }
    if (const auto declared = declarations_.find(name); declared != declarations_.end()) {
      std::vector<std::string>& used = layout_.variables;
      const std::size_t slot = std::ranges::find(used, name) - used.begin();
      if (slot == used.size()) used.push_back(name);
      return become(Node::Kind::kVariable, slot, declared->second);
    }
    const std::optional<Type> named = Library::Get().FindType(name);
    if (!named) return std::nullopt;
    node.constant = Inside::Owning(Datum::Kind::kType, name);
    return become(Node::Kind::kConstant, 0, Type::TypeOf(*named));
  }

  Type InferSelection(Node& node) {
    if (const std::optional<std::string> name = DottedName(node)) {
      if (std::optional<Type> type = ResolveName(node, *name)) return *std::move(type);
    }
    const Type operand = Check(node.operands[0]);
    const bool within_optional = operand.kind() == Type::Kind::kOptional;
    Type field = FieldType(node, within_optional ? operand.parameters()[0] : operand);
    if (node.kind == Node::Kind::kHas) return Type::Bool();
    const bool is_optional = within_optional || node.kind == Node::Kind::kOptionalSelect;
    return is_optional ? Type::Optional(std::move(field)) : field;
  }

  Type FieldType(const Node& node, const Type& owner) {
    switch (owner.kind()) {
      case Type::Kind::kMap:
        return owner.parameters()[1];
      case Type::Kind::kObject:
        if (const Type::Field* field = owner.FindField(node.name)) return field->type;
        return Fail(node, Cat("undefined field '", Abbreviate(node.name), "'"));
      case Type::Kind::kParameter:
        unifier_.Unify(Type(), owner);
        return {};
      case Type::Kind::kDyn:
      case Type::Kind::kAny:
        return {};
      default:
        return Fail(node, Cat("type '", Show(owner), "' does not support field selection"));
    }
  }

  // `sets.contains(a, b)` has a longer name, and no receiver.
  static void JoinQualifiedName(Node& call) {
    const std::optional<std::string> prefix =
        call.has_receiver ? DottedName(call.operands[0]) : std::nullopt;
    if (!prefix || Library::Get().Find(Cat(*prefix, ".", call.name)) == nullptr) return;
    call.name = Cat(*prefix, ".", call.name);
    call.has_receiver = false;
    call.operands.erase(call.operands.begin());
  }

  Type InferCall(Node& call) {
    JoinQualifiedName(call);
    std::vector<Type> given;
    for (Node& operand : call.operands) given.push_back(Check(operand));
    const std::vector<Overload>* overloads = Library::Get().Find(call.name);
    if (overloads == nullptr) {
      return Fail(call, Cat("undeclared reference to '", Abbreviate(call.name), "'"));
    }
    Type result;
    for (const Overload& overload : *overloads) {
      if (overload.has_receiver != call.has_receiver) continue;
      const std::optional<Type> gives = Apply(overload, given);
      if (!gives) continue;
      result = call.overloads.empty() || result == *gives ? *gives : Type();
      call.overloads.push_back(&overload);
    }
    return call.overloads.empty() ? NoOverload(call, call.name) : result;
  }

  std::optional<Type> Apply(const Overload& overload, const std::vector<Type>& given) {
    if (overload.parameters.size() != given.size()) return std::nullopt;
    std::map<std::string, Type> renamed;
    std::vector<Type> wanted;
    for (const Type& parameter : overload.parameters) {
      wanted.push_back(unifier_.Instantiate(parameter, renamed));
    }
    if (!unifier_.Unify(given, wanted)) return std::nullopt;
    return unifier_.Resolve(unifier_.Instantiate(overload.result, renamed));
  }

  Type NoOverload(const Node& call, std::string_view function) {
    if (problem_) return {};
    const std::size_t first = call.has_receiver ? 1 : 0;
    std::string shown = call.has_receiver ? Show(call.operands[0].type) + ".(" : "(";
    for (std::size_t i = first; i < call.operands.size(); ++i) {
      Append(shown, i > first ? ", " : "", Show(call.operands[i].type));
    }
    return Fail(call, Cat("found no matching overload for '", function, "' applied to '",
                          Abbreviate(shown), ")'"));
  }

  Type InferChoice(Node& node) {
    const Type given[] = {Check(node.operands[0]), Check(node.operands[1]),
                          Check(node.operands[2])};
    const Type result = unifier_.Fresh();
    const Type wanted[] = {Type::Bool(), result, result};
    return unifier_.Unify(given, wanted) ? result : NoOverload(node, "_?_:_");
  }

  // The type that every `stride`th operand has in common.
  Type Join(Node& node, std::size_t first, std::size_t stride) {
    std::optional<Type> joined;
    for (std::size_t i = first; i < node.operands.size(); i += stride) {
      Node& operand = node.operands[i];
      const Type type = operand.if_present ? ContentOf(operand) : Check(operand);
      if (!joined) {
        joined = type;
      } else {
        joined = unifier_.Unify(*joined, type) ? Type(Unifier::MoreGeneral(*joined, type)) : Type();
      }
    }
    return joined ? *joined : unifier_.Fresh();
  }

  // Of a node that must be an optional.
  Type ContentOf(Node& node) {
    const Type content = unifier_.Fresh();
    Expect(node, Type::Optional(content));
    return node.type.kind() == Type::Kind::kDyn ? Type() : unifier_.Resolve(content);
  }

  std::vector<Type> LoopVariableTypes(Node& loop) {
    Node& range = loop.operands[0];
    if (loop.loop >= Loop::kOptionalMap) return {ContentOf(range)};
    const Type type = Check(range);
    switch (type.kind()) {
      case Type::Kind::kList:
        if (loop.loop_variables.size() == 1) return {type.parameters()[0]};
        return {Type::Int(), type.parameters()[0]};
      case Type::Kind::kMap:
        return {type.parameters()[0], type.parameters()[1]};
      case Type::Kind::kDyn:
      case Type::Kind::kParameter:
        unifier_.Unify(Type(), type);
        break;
      default:
        Fail(range, Cat("expression of type '", Show(type),
                        "' cannot be range of a comprehension (must be list, map, or dynamic)"));
    }
    return {Type(), Type()};
  }

  Type InferLoop(Node& loop) {
    const std::vector<Type> types = LoopVariableTypes(loop);
    loop.slot = locals_.size();
    for (std::size_t i = 0; i < loop.loop_variables.size(); ++i) {
      locals_.emplace_back(loop.loop_variables[i], types[i]);
    }
    layout_.locals = std::max(layout_.locals, locals_.size());
    if (loop.filter() != nullptr) Expect(loop.operands[1], Type::Bool());
    Type result = InferBody(loop.loop, loop.operands.back(), types[0]);
    locals_.resize(loop.slot);
    return result;
  }

  Type InferBind(Node& call) {
    const Node& variable = call.operands[1];
    if (variable.kind != Node::Kind::kName) {
      return Fail(variable, "cel.bind() variable names must be simple identifiers");
    }
    call.kind = Node::Kind::kBind;
    call.name = variable.name;
    call.operands.erase(call.operands.begin(), call.operands.begin() + 2);
    Type value = Check(call.operands[0]);
    call.slot = locals_.size();
    locals_.emplace_back(call.name, std::move(value));
    layout_.locals = std::max(layout_.locals, locals_.size());
    Type result = Check(call.operands[1]);
    locals_.pop_back();
    return result;
  }

  Type InferBody(Loop loop, Node& body, const Type& key) {
    switch (loop) {
      case Loop::kCollect:
        return Type::List(Check(body));
      case Loop::kCollectValues:
        return Type::Map(key, Check(body));
      case Loop::kOptionalMap:
        return Type::Optional(Check(body));
      case Loop::kOptionalFlatMap:
        return Type::Optional(ContentOf(body));
      case Loop::kCollectEntries: {
        Type entries = Type::Map(unifier_.Fresh(), unifier_.Fresh());
        Expect(body, entries);
        return entries;
      }
      default:
        Expect(body, Type::Bool());
        return Type::Bool();
    }
  }

  const Declarations& declarations_;
  const Syntax syntax_;
  Layout& layout_;
  Unifier unifier_;
  // By slot.
  std::vector<std::pair<std::string, Type>> locals_;
  std::optional<Problem> problem_;
};

}  // namespace

std::optional<Problem> CheckTypes(Node& root, const Declarations& declarations, Syntax syntax,
                                  Layout& layout) {
  return Checker(declarations, syntax, layout).CheckAll(root);
}

}  // namespace keelson::cel
