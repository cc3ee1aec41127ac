// SPDX-License-Identifier: Apache-2.0
#include "runtime/conversion/conversion_plan.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson {
namespace runtime {
namespace {

const FieldPlan* FieldNamed(const MessagePlan& type, std::string_view name) {
  const auto found = std::ranges::find_if(
      type.fields, [&](const FieldPlan& field) { return field.descriptor->name() == name; });
  return found == type.fields.end() ? nullptr : &*found;
}

absl::StatusOr<FieldChain> ResolveChain(const Descriptor& root, const std::string& path) {
  FieldChain chain;
  const MessagePlan* type = &PlanOf(root);
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    const FieldPlan* field = type == nullptr ? nullptr : FieldNamed(*type, ToStd(name));
    if (field == nullptr) {
      return absl::InvalidArgumentError(Cat(root.full_name(), " has no field ", Quote(path)));
    }
    chain.push_back(field);
    type = field->shape == FieldPlan::Shape::kSingle ? field->message : nullptr;
  }
  return chain;
}

}  // namespace
}  // namespace runtime

class FieldConverter::Builder::Planner {
 public:
  using Plan = runtime::ConversionPlan;

  Planner(const std::vector<Differences>& differences, Plans& plans)
      : differences_(differences), plans_(plans) {}

  absl::StatusOr<const Plan*> PlanFor(const Descriptor& from, const Descriptor& to) {
    const auto [place, fresh] = plans_.by_types.try_emplace({&from, &to});
    Plan& plan = place->second;
    if (!fresh) return &plan;
    if (const Differences* stated = Find(from, to)) {
      KEELSON_RETURN_IF_ERROR(AddStated(*stated, plan));
    }
    KEELSON_RETURN_IF_ERROR(AddNamesakes(from, to, plan));
    return &plan;
  }

 private:
  const Differences* Find(const Descriptor& from, const Descriptor& to) const {
    const auto found = std::ranges::find_if(differences_, [&](const Differences& stated) {
      return stated.from == &from && stated.to == &to;
    });
    return found == differences_.end() ? nullptr : &*found;
  }

  absl::Status AddStated(const Differences& stated, Plan& plan) {
    plan.hooks = stated.hooks;
    for (const std::string& path : stated.handled) {
      KEELSON_ASSIGN_OR_RETURN(plan.handled.emplace_back(),
                               runtime::ResolveChain(*stated.from, path));
    }
    for (const auto& [source, target] : stated.renames) {
      Plan::Step step;
      KEELSON_ASSIGN_OR_RETURN(step.from, runtime::ResolveChain(*stated.from, source));
      KEELSON_ASSIGN_OR_RETURN(step.to, runtime::ResolveChain(*stated.to, target));
      KEELSON_RETURN_IF_ERROR(AddStep(std::move(step), plan));
    }
    return absl::OkStatus();
  }

  absl::Status AddNamesakes(const Descriptor& from, const Descriptor& to, Plan& plan) {
    std::set<runtime::FieldChain> sources(plan.handled.begin(), plan.handled.end());
    std::set<runtime::FieldChain> targets;
    for (const Plan::Step& step : plan.steps) {
      sources.insert(step.from);
      targets.insert(step.to);
    }
    for (const runtime::FieldPlan& source : runtime::PlanOf(from).fields) {
      const auto* target = runtime::FieldNamed(runtime::PlanOf(to), source.descriptor->name());
      Plan::Step step{.from = {&source}, .to = {target}};
      if (target == nullptr || sources.contains(step.from) || targets.contains(step.to)) continue;
      KEELSON_RETURN_IF_ERROR(AddStep(std::move(step), plan));
    }
    return absl::OkStatus();
  }

  absl::Status AddStep(Plan::Step step, Plan& plan) {
    const runtime::FieldPlan& source = step.from.back()->element();
    const runtime::FieldPlan& target = step.to.back()->element();
    if (step.from.back()->shape != step.to.back()->shape || !ValuesMatch(source, target)) {
      return absl::InvalidArgumentError(Cat(step.from.back()->descriptor->full_name(), " and ",
                                            step.to.back()->descriptor->full_name(),
                                            " differ in type: leave the first to a hook"));
    }
    if (source.message != target.message) {
      KEELSON_ASSIGN_OR_RETURN(step.inner,
                               PlanFor(*source.message->descriptor, *target.message->descriptor));
    }
    plan.steps.push_back(std::move(step));
    return absl::OkStatus();
  }

  bool ValuesMatch(const runtime::FieldPlan& source, const runtime::FieldPlan& target) const {
    if (source.descriptor->cpp_type() != target.descriptor->cpp_type()) return false;
    if (source.message == nullptr) return true;
    // The fields of a Time and of a Quantity, say, have nothing to do with each other.
    return source.message->form == target.message->form ||
           Find(*source.message->descriptor, *target.message->descriptor) != nullptr;
  }

  const std::vector<Differences>& differences_;
  Plans& plans_;
};

FieldConverter::Builder::Differences& FieldConverter::Builder::Between(const Descriptor& from,
                                                                       const Descriptor& to) {
  for (Differences& stated : differences_) {
    if (stated.from == &from && stated.to == &to) return stated;
  }
  return differences_.emplace_back(Differences{.from = &from, .to = &to});
}

FieldConverter::Builder& FieldConverter::Builder::Add(const Descriptor& a, const Descriptor& b,
                                                      const std::vector<Rename>& renames) {
  std::vector<Rename>& forth = Between(a, b).renames;
  forth.insert(forth.end(), renames.begin(), renames.end());
  std::vector<Rename>& back = Between(b, a).renames;
  for (const auto& [first, second] : renames) back.emplace_back(second, first);
  return *this;
}

FieldConverter::Builder& FieldConverter::Builder::AddHook(const Descriptor& from,
                                                          const Descriptor& to,
                                                          const std::vector<std::string>& handled,
                                                          Hook hook) {
  Differences& stated = Between(from, to);
  stated.handled.insert(stated.handled.end(), handled.begin(), handled.end());
  stated.hooks.push_back(std::move(hook));
  return *this;
}

absl::StatusOr<FieldConverter> FieldConverter::Builder::Build() const {
  auto plans = std::make_shared<Plans>();
  Planner planner(differences_, *plans);
  for (const Differences& stated : differences_) {
    KEELSON_RETURN_IF_ERROR(planner.PlanFor(*stated.from, *stated.to).status());
  }
  return FieldConverter(std::move(plans));
}

}  // namespace keelson
