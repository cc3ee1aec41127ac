// SPDX-License-Identifier: Apache-2.0
#include "api/flowcontrol/defaults.h"

#include "keelson/api/flowcontrol/v1/types.pb.h"

namespace keelson::rules {
namespace {

void DefaultFlowSchema(flowcontrol::v1::FlowSchema& flow) {
  if (flow.spec().matching_precedence() == 0) flow.mutable_spec()->set_matching_precedence(1000);
}

template <typename Level>
void DefaultShares(Level& level, int shares) {
  if (!level.has_nominal_concurrency_shares()) level.set_nominal_concurrency_shares(shares);
  if (!level.has_lendable_percent()) level.set_lendable_percent(0);
}

void DefaultPriorityLevel(flowcontrol::v1::PriorityLevelConfiguration& level) {
  auto& spec = *level.mutable_spec();
  if (spec.has_exempt()) DefaultShares(*spec.mutable_exempt(), 0);
  if (spec.has_limited()) DefaultShares(*spec.mutable_limited(), 30);
  if (!spec.limited().limit_response().has_queuing()) return;
  auto& queuing = *spec.mutable_limited()->mutable_limit_response()->mutable_queuing();
  if (queuing.queues() == 0) queuing.set_queues(64);
  if (queuing.hand_size() == 0) queuing.set_hand_size(8);
  if (queuing.queue_length_limit() == 0) queuing.set_queue_length_limit(50);
}

}  // namespace

void AddFlowControlDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<flowcontrol::v1::FlowSchema>(DefaultFlowSchema);
  builder.AddDefaults<flowcontrol::v1::PriorityLevelConfiguration>(DefaultPriorityLevel);
}

}  // namespace keelson::rules
