// SPDX-License-Identifier: Apache-2.0
#include "cel/compile/unifier.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/cel/program.h"

namespace keelson::cel {
namespace {

bool IsParameter(const Type& type) { return type.kind() == Type::Kind::kParameter; }

bool IsDynamic(const Type& type) {
  return type.kind() == Type::Kind::kDyn || type.kind() == Type::Kind::kAny;
}

bool TakesNull(const Type& type) {
  using enum Type::Kind;
  const Type::Kind kind = type.kind();
  return kind == kNull || kind == kObject || kind == kOpaque || kind == kOptional ||
         kind == kTimestamp || kind == kDuration;
}

// `type`, with each of its parameters passed through `change`.
template <typename Change>
Type Rebuilt(const Type& type, Change change) {
  const std::span<const Type> parts = type.parameters();
  switch (type.kind()) {
    case Type::Kind::kList:
      return Type::List(change(parts[0]));
    case Type::Kind::kMap:
      return Type::Map(change(parts[0]), change(parts[1]));
    case Type::Kind::kOptional:
      return Type::Optional(change(parts[0]));
    case Type::Kind::kType:
      return Type::TypeOf(change(parts[0]));
    default:
      return type;
  }
}

bool SaysNoMore(const Type& a, const Type& b) {
  if (IsDynamic(a) || IsParameter(a)) return true;
  if (a.kind() != b.kind() || a.name() != b.name()) return false;
  return a.kind() == Type::Kind::kType ||
         std::ranges::equal(a.parameters(), b.parameters(), SaysNoMore);
}

}  // namespace

// One level of a walk through a type. It is false once the walk must give up.
class Unifier::Step {
 public:
  explicit Step(Unifier& unifier) : unifier_(unifier) {
    --unifier.steps_left_;
    if (++unifier.depth_ > 2 * Program::kMaxDepth) unifier.steps_left_ = -1;
  }
  Step(const Step&) = delete;
  ~Step() { --unifier_.depth_; }

  explicit operator bool() const { return !unifier_.exhausted(); }

 private:
  Unifier& unifier_;
};

Type Unifier::Fresh() { return Type::Parameter(Cat("_var", fresh_count_++)); }

Type Unifier::Instantiate(const Type& type, std::map<std::string, Type>& renamed) {
  if (!IsParameter(type)) {
    return Rebuilt(type, [&](const Type& part) { return Instantiate(part, renamed); });
  }
  const auto [entry, is_new] = renamed.try_emplace(std::string(type.name()));
  if (is_new) entry->second = Fresh();
  return entry->second;
}

bool Unifier::Unify(std::span<const Type> as, std::span<const Type> bs) {
  undo_.clear();
  if (std::ranges::equal(as, bs, [&](const Type& a, const Type& b) { return Match(a, b); })) {
    return true;
  }
  for (auto change = undo_.rbegin(); change != undo_.rend(); ++change) {
    if (change->second) {
      known_[change->first] = *change->second;
    } else {
      known_.erase(change->first);
    }
  }
  return false;
}

bool Unifier::Match(const Type& a, const Type& b) {
  const Step step(*this);
  if (!step) return false;
  if (IsParameter(b)) return Bind(b, a) || (IsParameter(a) && Known(b) == nullptr && Bind(a, b));
  if (IsParameter(a)) return Bind(a, b);
  if (IsDynamic(a) || IsDynamic(b)) return true;
  if (a.kind() == Type::Kind::kNull) return TakesNull(b);
  if (b.kind() == Type::Kind::kNull) return TakesNull(a);
  if (a.kind() != b.kind() || a.name() != b.name()) return false;
  return a.kind() == Type::Kind::kType ||
         std::ranges::equal(a.parameters(), b.parameters(),
                            [&](const Type& x, const Type& y) { return Match(x, y); });
}

// A parameter that is known already can still grow more general, as `int` can become `dyn`.
bool Unifier::Bind(const Type& parameter, const Type& type) {
  if (IsParameter(type) && type.name() == parameter.name()) return true;
  std::optional<Type> before;
  if (const Type* known = Known(parameter)) before = *known;
  if (before && !Match(type, *before)) return false;
  Type after = before ? MoreGeneral(type, *before) : type;
  if (Mentions(after, parameter)) return before.has_value();
  undo_.emplace_back(parameter.name(), std::move(before));
  known_[std::string(parameter.name())] = std::move(after);
  return true;
}

bool Unifier::Mentions(const Type& type, const Type& parameter) {
  const Step step(*this);
  if (!step) return true;
  if (!IsParameter(type)) {
    return std::ranges::any_of(type.parameters(),
                               [&](const Type& part) { return Mentions(part, parameter); });
  }
  const Type* known = Known(type);
  return type.name() == parameter.name() || (known != nullptr && Mentions(*known, parameter));
}

const Type* Unifier::Known(const Type& parameter) const {
  const auto found = known_.find(parameter.name());
  return found != known_.end() ? &found->second : nullptr;
}

Type Unifier::Resolve(const Type& type, bool finally) {
  const Step step(*this);
  if (!step) return {};
  if (!IsParameter(type)) {
    return Rebuilt(type, [&](const Type& part) { return Resolve(part, finally); });
  }
  if (const Type* known = Known(type)) return Resolve(*known, finally);
  return finally ? Type() : type;
}

const Type& Unifier::MoreGeneral(const Type& a, const Type& b) { return SaysNoMore(a, b) ? a : b; }

}  // namespace keelson::cel
