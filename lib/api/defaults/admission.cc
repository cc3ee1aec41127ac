// SPDX-License-Identifier: Apache-2.0
#include "api/defaults/defaults.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"

namespace keelson::api {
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

}  // namespace

void AddAdmissionDefaults(Scheme::Builder& builder) {
  AddDefaults<DefaultMutatingWebhooks>(builder);
  AddDefaults<DefaultValidatingWebhooks>(builder);
  AddDefaults<DefaultAdmissionPolicy>(builder);
  AddDefaults<DefaultPolicyBinding>(builder);
}

}  // namespace keelson::api
