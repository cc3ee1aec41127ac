// SPDX-License-Identifier: Apache-2.0
#include "resources/flowcontrol/dangling.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "keelson/meta/time.h"
#include "keelson/patch/apply.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/derived.h"
#include "keelson/server/stores.h"

namespace keelson::resources::flow {
namespace {

using flowcontrol::v1::FlowSchema;
using flowcontrol::v1::FlowSchemaCondition;

FlowSchemaCondition DanglingCondition(const FlowSchema& schema, bool dangling) {
  FlowSchemaCondition condition;
  condition.set_type("Dangling");
  condition.set_status(dangling ? "True" : "False");
  condition.set_reason(dangling ? "NotFound" : "Found");
  condition.set_message(
      Cat("This FlowSchema references the PriorityLevelConfiguration object named ",
          Quote(schema.spec().priority_level_configuration().name()),
          dangling ? " but there is no such object" : " and it exists"));
  return condition;
}

bool IsMarked(const FlowSchema& schema, bool dangling) {
  const FlowSchemaCondition* stored = FindDangling(schema);
  const FlowSchemaCondition wanted = DanglingCondition(schema, dangling);
  return stored != nullptr && stored->status() == wanted.status() &&
         stored->reason() == wanted.reason() && stored->message() == wanted.message();
}

}  // namespace

const FlowSchemaCondition* FindDangling(const FlowSchema& schema) {
  for (const FlowSchemaCondition& condition : schema.status().conditions()) {
    if (condition.type() == "Dangling") return &condition;
  }
  return nullptr;
}

absl::StatusOr<Object> MarkDangling(const Object& schema, bool dangling, absl::Time now) {
  FlowSchemaCondition condition = DanglingCondition(schema.As<FlowSchema>(), dangling);
  *condition.mutable_last_transition_time() = MakeTime(now);
  const Kind& kind = KindOf<FlowSchema>();
  Value applied;
  applied.Ensure("apiVersion") = Cat(kind.gvk.group, "/", kind.gvk.version);
  applied.Ensure("kind") = kind.gvk.kind;
  applied.Ensure("status").Ensure("conditions") = Value::Array{ToValue(condition)};
  return ServerSideApply(kind, &schema, applied,
                         {.name = "api-priority-and-fairness-config-consumer-v1",
                          .subresource = "status",
                          .time = now,
                          .ignored_fields = {"metadata", "spec"}},
                         /*force=*/true);
}

DanglingMarker::DanglingMarker(const std::shared_ptr<Store>& schemas, std::shared_ptr<Store> levels,
                               std::shared_ptr<Clock> clock, Logger logger)
    : schemas_(schemas),
      levels_(std::move(levels)),
      writer_(schemas->MakeSubresource({.self_contained = true})),
      clock_(std::move(clock)),
      logger_(std::move(logger)) {}

void DanglingMarker::Run(const Context& ctx) {
  const absl::Status status = WriteUntilCurrent(ctx, *writer_, [&] { return Outdated(ctx); });
  if (status.ok()) return;
  logger_.Log(LogLevel::kError, "cannot update the conditions of the flow schemas",
              {{"error", ToStd(status.message())}});
}

absl::StatusOr<std::vector<Object>> DanglingMarker::Outdated(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const auto schemas, schemas_.List(ctx, "", Lookup::kCurrent));
  KEELSON_ASSIGN_OR_RETURN(const auto levels, levels_.List(ctx, "", Lookup::kCurrent));
  std::set<std::string_view> names;
  for (const Lookup::ObjectPtr& level : *levels) names.insert(level->metadata().name());
  std::vector<Object> outdated;
  for (const Lookup::ObjectPtr& stored : *schemas) {
    const auto& schema = stored->As<FlowSchema>();
    const bool dangling = !names.contains(schema.spec().priority_level_configuration().name());
    if (IsMarked(schema, dangling)) continue;
    KEELSON_ASSIGN_OR_RETURN(Object marked, MarkDangling(*stored, dangling, clock_->Now()));
    outdated.push_back(std::move(marked));
  }
  return outdated;
}

}  // namespace keelson::resources::flow
