// SPDX-License-Identifier: Apache-2.0
//
// A selector is a CEL expression over one device. It is compiled and costed here, and run by a
// scheduler.
#include <utility>

#include "base/strings.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

using cel::Type;

constexpr std::size_t kMaxExpressionSize = 10 << 10;

Type Bounded(const Type& type, std::uint64_t max_size) { return type.With({.max_size = max_size}); }

// By domain, and then by id.
Type ByAttributeName(Type value) {
  Type by_id =
      Bounded(Type::Map(Bounded(Type::String(), kMaxIdSize), std::move(value)), kMaxEntries);
  return Bounded(Type::Map(Bounded(Type::String(), kMaxDomainSize), std::move(by_id)), kMaxEntries);
}

const cel::Declarations& SelectorVariables() {
  static const auto* const kVariables = new cel::Declarations{
      {"device",
       Bounded(Type::Object("kubernetes.DRADevice",
                            {{"driver", Bounded(Type::String(), kMaxDomainSize)},
                             {"attributes", ByAttributeName(Bounded(Type::Any(), kMaxValueSize))},
                             {"capacity", ByAttributeName(Type::Opaque("kubernetes.Quantity"))}}),
               0)}};
  return *kVariables;
}

void ValidateSelectorExpression(const std::string& expression, cel::Budget& budget,
                                const Field& field) {
  if (!field.MaxLength(expression, kMaxExpressionSize)) return;
  const auto program =
      cel::Program::Compile(expression, SelectorVariables(), budget, {.bind = true});
  if (!program.ok()) {
    field.Invalid(expression, Cat("compilation failed: ", ToStd(program.status().message())));
  } else if (program->type() != Type::Bool() && program->type() != Type::Any()) {
    field.Invalid(expression, Cat("must evaluate to bool or the unknown type, not ",
                                  program->type().ToString()));
  } else if (std::cmp_greater(program->max_cost(), cel::Budget::kPerExpression)) {
    field.Forbidden("too complex, exceeds cost limit");
  }
}

}  // namespace

void ValidateSelectors(const List<dra::DeviceSelector>& selectors, cel::Budget& budget,
                       const Field& field) {
  ValidateList(selectors, kMaxEntries, field, [&](const auto& selector, const Field& at) {
    if (!selector.has_cel()) return (at / "cel").Required();
    ValidateSelectorExpression(selector.cel().expression(), budget, at / "cel" / "expression");
  });
}

}  // namespace keelson::resources::devices
