// SPDX-License-Identifier: Apache-2.0
#include "resources/flowcontrol/flow_control.h"

#include <utility>

#include "base/random.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/default_objects.h"
#include "keelson/server/derived.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/flowcontrol/dangling.h"
#include "resources/flowcontrol/defaults.h"
#include "resources/flowcontrol/validation.h"

namespace keelson::resources {
namespace flow {
namespace {

using apf::FlowSchema;
using PriorityLevel = apf::PriorityLevelConfiguration;

ResourceDefinition DefineSchemas() {
  return Resource<FlowSchema>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta3",
      .raises_generation = SpecChanged<FlowSchema>,
      .write = {.validate = ValidateSchema},
      .status = {.validate = ValidateStatus<FlowSchema>},
      .table =
          {NameColumn(),
           {{"PriorityLevel"},
            [](const FlowSchema& s) { return s.spec().priority_level_configuration().name(); }},
           {{"MatchingPrecedence"},
            [](const FlowSchema& s) { return s.spec().matching_precedence(); }},
           {{"DistinguisherMethod"},
            [](const FlowSchema& s) { return OrNone(s.spec().distinguisher_method().type()); }},
           AgeColumn(),
           {{"MissingPL"},
            [](const FlowSchema& s) {
              const apf::FlowSchemaCondition* dangling = FindDangling(s);
              return dangling != nullptr ? dangling->status() : "?";
            }}},
  };
}

Value SharesCell(const PriorityLevel& level) {
  if (!level.spec().has_limited()) return "<none>";
  return level.spec().limited().nominal_concurrency_shares();
}

template <std::int32_t (apf::QueuingConfiguration::*kNumber)() const>
Value QueuingCell(const PriorityLevel& level) {
  const apf::LimitResponse& response = level.spec().limited().limit_response();
  if (!response.has_queuing()) return "<none>";
  return (response.queuing().*kNumber)();
}

ResourceDefinition DefineLevels() {
  using Queuing = apf::QueuingConfiguration;
  return Resource<PriorityLevel>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta3",
      .raises_generation = SpecChanged<PriorityLevel>,
      .write = {.validate = ValidateLevel},
      .status = {.validate = ValidateStatus<PriorityLevel>},
      .table = {NameColumn(),
                {{"Type"}, [](const PriorityLevel& level) { return level.spec().type(); }},
                {{"NominalConcurrencyShares"}, SharesCell},
                {{"Queues"}, QueuingCell<&Queuing::queues>},
                {{"HandSize"}, QueuingCell<&Queuing::hand_size>},
                {{"QueueLengthLimit"}, QueuingCell<&Queuing::queue_length_limit>},
                AgeColumn()},
  };
}

// What the storage holds for a default object that is made at `now`.
template <typename T>
absl::StatusOr<std::string> PackDefault(T object, const meta::v1::Time& now) {
  ObjectMeta& metadata = *object.mutable_metadata();
  metadata.set_uid(RandomUid());
  *metadata.mutable_creation_timestamp() = now;
  for (auto& owner : *metadata.mutable_managed_fields()) *owner.mutable_time() = now;
  for (auto& condition : *object.mutable_status()->mutable_conditions()) {
    *condition.mutable_last_transition_time() = now;
  }
  return Encode(Object(std::move(object)), Format::kProtobuf);
}

// Returns whether the storage has objects of the kind that this server can read.
template <typename T>
absl::StatusOr<bool> NoteMissingDefaults(const Context& ctx, const RegistryOptions& options,
                                         const std::map<std::string, T>& defaults,
                                         std::vector<MissingObject>& missing) {
  KEELSON_ASSIGN_OR_RETURN(const StoredDefaults stored,
                           ReadStoredDefaults(ctx, options, KindOf<T>()));
  const meta::v1::Time now = MakeTime(options.clock->Now());
  for (const auto& [name, object] : defaults) {
    if (!stored.Lacks(name)) continue;
    KEELSON_ASSIGN_OR_RETURN(std::string value, PackDefault(object, now));
    missing.push_back({stored.prefix + name, std::move(value)});
  }
  return !stored.keys.empty() && !stored.encrypted;
}

absl::Status InstallDefaults(const Context& ctx, const RegistryOptions& options,
                             DanglingMarker& marker) {
  std::vector<MissingObject> missing;
  KEELSON_RETURN_IF_ERROR(NoteMissingDefaults(ctx, options, DefaultLevels(), missing).status());
  KEELSON_ASSIGN_OR_RETURN(const bool has_schemas,
                           NoteMissingDefaults(ctx, options, DefaultSchemas(), missing));
  KEELSON_RETURN_IF_ERROR(StoreMissing(ctx, *options.storage, std::move(missing)));
  if (has_schemas) marker.Run(ctx);
  return absl::OkStatus();
}

}  // namespace
}  // namespace flow

std::vector<ResourceDefinition> DefineFlowControl() {
  std::vector<ResourceDefinition> both = {flow::DefineSchemas(), flow::DefineLevels()};
  for (ResourceDefinition& one : both) one.status->metadata = StatusRules::Metadata::kIgnored;
  return both;
}

absl::Status AddFlowControl(Catalog& catalog) {
  // Weak, because the marker holds the stores that hold this hook.
  const auto slot = std::make_shared<std::weak_ptr<flow::DanglingMarker>>();
  const auto mark = [slot](const Context& ctx) {
    if (const auto marker = slot->lock()) marker->Run(ctx);
  };
  for (ResourceDefinition& definition : DefineFlowControl()) {
    RunAfterChanges(mark, definition);
    KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  }
  Assembly& assembly = catalog.assembly();
  const RegistryOptions& options = assembly.registry.options();
  const auto marker = std::make_shared<flow::DanglingMarker>(catalog.Find<flow::FlowSchema>(),
                                                             catalog.Find<flow::PriorityLevel>(),
                                                             options.clock, options.logger);
  *slot = marker;
  assembly.startup.push_back({"default flow schemas",
                              [options, marker](const Context& ctx, const auto&) {
                                return flow::InstallDefaults(ctx, options, *marker);
                              },
                              /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
