// SPDX-License-Identifier: Apache-2.0
#include "api/unchecked_kinds.h"

#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/flowcontrol/v1/types.pb.h"
#include "keelson/api/resource/v1/types.pb.h"

namespace keelson::rules {
namespace {

void DefaultRuleScope(admissionregistration::v1::RuleWithOperations& rule) {
  if (!rule.rule().has_scope()) rule.mutable_rule()->set_scope("*");
}

template <typename Matcher>
void DefaultMatching(Matcher& matcher) {
  if (!matcher.has_match_policy()) matcher.set_match_policy("Equivalent");
  // An empty selector, which matches everything, in place of none.
  matcher.mutable_namespace_selector();
  matcher.mutable_object_selector();
}

template <typename Webhook>
void DefaultWebhook(Webhook& webhook) {
  DefaultMatching(webhook);
  if (!webhook.has_failure_policy()) webhook.set_failure_policy("Fail");
  if (!webhook.has_timeout_seconds()) webhook.set_timeout_seconds(10);
  if (webhook.client_config().has_service() && !webhook.client_config().service().has_port()) {
    webhook.mutable_client_config()->mutable_service()->set_port(443);
  }
  for (auto& rule : *webhook.mutable_rules()) DefaultRuleScope(rule);
}

void DefaultMutatingWebhooks(admissionregistration::v1::MutatingWebhookConfiguration& object) {
  for (auto& webhook : *object.mutable_webhooks()) {
    DefaultWebhook(webhook);
    if (!webhook.has_reinvocation_policy()) webhook.set_reinvocation_policy("Never");
  }
}

void DefaultValidatingWebhooks(admissionregistration::v1::ValidatingWebhookConfiguration& object) {
  for (auto& webhook : *object.mutable_webhooks()) DefaultWebhook(webhook);
}

void DefaultMatchResources(admissionregistration::v1::MatchResources& match) {
  DefaultMatching(match);
  for (auto* list : {match.mutable_resource_rules(), match.mutable_exclude_resource_rules()}) {
    for (auto& named : *list) DefaultRuleScope(*named.mutable_rule_with_operations());
  }
}

void DefaultAdmissionPolicy(admissionregistration::v1::ValidatingAdmissionPolicy& policy) {
  auto& spec = *policy.mutable_spec();
  if (!spec.has_failure_policy()) spec.set_failure_policy("Fail");
  if (spec.has_match_constraints()) DefaultMatchResources(*spec.mutable_match_constraints());
}

void DefaultPolicyBinding(admissionregistration::v1::ValidatingAdmissionPolicyBinding& binding) {
  if (!binding.spec().has_match_resources()) return;
  DefaultMatchResources(*binding.mutable_spec()->mutable_match_resources());
}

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

template <typename Request>
void DefaultDeviceCount(Request& request) {
  if (request.allocation_mode().empty()) request.set_allocation_mode("ExactCount");
  if (request.allocation_mode() == "ExactCount" && request.count() == 0) request.set_count(1);
}

void DefaultDeviceRequests(resource::v1::ResourceClaimSpec& spec) {
  for (auto& request : *spec.mutable_devices()->mutable_requests()) {
    if (request.has_exactly()) DefaultDeviceCount(*request.mutable_exactly());
    for (auto& choice : *request.mutable_first_available()) DefaultDeviceCount(choice);
  }
}

void DefaultResourceClaim(resource::v1::ResourceClaim& claim) {
  DefaultDeviceRequests(*claim.mutable_spec());
}

void DefaultResourceClaimTemplate(resource::v1::ResourceClaimTemplate& object) {
  DefaultDeviceRequests(*object.mutable_spec()->mutable_spec());
}

}  // namespace

void AddUncheckedKindDefaults(Scheme::Builder& builder) {
  namespace admission = admissionregistration::v1;
  builder.AddDefaults<admission::MutatingWebhookConfiguration>(DefaultMutatingWebhooks);
  builder.AddDefaults<admission::ValidatingWebhookConfiguration>(DefaultValidatingWebhooks);
  builder.AddDefaults<admission::ValidatingAdmissionPolicy>(DefaultAdmissionPolicy);
  builder.AddDefaults<admission::ValidatingAdmissionPolicyBinding>(DefaultPolicyBinding);
  builder.AddDefaults<flowcontrol::v1::FlowSchema>(DefaultFlowSchema);
  builder.AddDefaults<flowcontrol::v1::PriorityLevelConfiguration>(DefaultPriorityLevel);
  builder.AddDefaults<resource::v1::ResourceClaim>(DefaultResourceClaim);
  builder.AddDefaults<resource::v1::ResourceClaimTemplate>(DefaultResourceClaimTemplate);
}

}  // namespace keelson::rules
