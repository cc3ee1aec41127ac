// SPDX-License-Identifier: Apache-2.0
//
// The two kinds that configure webhooks.
#include "admission/webhooks/configuration.h"

#include <algorithm>
#include <string>

#include "admission/matching/conditions.h"
#include "admission/matching/rule_validation.h"
#include "keelson/admission/webhooks.h"
#include "keelson/cel/admission.h"
#include "keelson/rules/empty_lists.h"
#include "keelson/rules/selector.h"
#include "keelson/rules/webhook_client.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::admission {
namespace {

using rules::Field;

// An update need not mend what the stored object has from a more lenient version of the API.
struct Leniency {
  bool side_effects = false;
  bool unknown_review_versions = false;
  bool repeated_names = false;
  bool selector_values = false;
  bool match_conditions = false;  // They are as they were.
};

template <typename Webhook>
Leniency LeniencyAfter(const rules::List<Webhook>& stored, const rules::List<Webhook>& sent) {
  Leniency leniency;
  leniency.match_conditions =
      std::ranges::equal(stored, sent, [](const Webhook& a, const Webhook& b) {
        return rules::Same(a.match_conditions(), b.match_conditions());
      });
  absl::flat_hash_set<std::string> names;
  for (const Webhook& webhook : stored) {
    if (!AllowsDryRun(webhook.side_effects())) leniency.side_effects = true;
    if (!webhook.admission_review_versions().empty() &&
        ReviewVersionAmong(webhook.admission_review_versions()) == nullptr) {
      leniency.unknown_review_versions = true;
    }
    if (!names.insert(webhook.name()).second) leniency.repeated_names = true;
    if (!rules::IsValidSelector(webhook.namespace_selector()) ||
        !rules::IsValidSelector(webhook.object_selector())) {
      leniency.selector_values = true;
    }
  }
  return leniency;
}

void ValidateWebhookName(const std::string& name, const Field& field) {
  if (!field.Present(name) || !field.Name(name, CheckDnsSubdomain)) return;
  if (std::ranges::count(name, '.') < 2) {
    field.Invalid(name, "should be a domain with at least three segments separated by dots");
  }
}

void ValidateReviewVersions(const rules::List<std::string>& versions, const Leniency& leniency,
                            const Field& field) {
  if (versions.empty()) return field.Required("must specify one of v1, v1beta1");
  absl::flat_hash_set<std::string> seen;
  field.Each(versions, [&seen](const std::string& version, const Field& item) {
    if (!seen.insert(version).second) return item.Invalid(version, "duplicate version");
    item.Name(version, CheckDns1035Label);
  });
  if (!leniency.unknown_review_versions && ReviewVersionAmong(versions) == nullptr) {
    field.Invalid(Value::Array(versions.begin(), versions.end()),
                  "must include at least one of v1, v1beta1");
  }
}

template <typename Webhook>
void ValidatePolicies(const Webhook& webhook, const Leniency& leniency, const Field& field) {
  if (webhook.has_failure_policy()) {
    (field / "failurePolicy").OneOf(webhook.failure_policy(), {"Fail", "Ignore"});
  }
  if (webhook.has_match_policy()) {
    (field / "matchPolicy").OneOf(webhook.match_policy(), {"Equivalent", "Exact"});
  }
  if (!webhook.has_side_effects()) {
    (field / "sideEffects").Required("must specify one of None, NoneOnDryRun");
  } else if (!leniency.side_effects ||
             !rules::IsAnyOf(webhook.side_effects(), {"Some", "Unknown"})) {
    (field / "sideEffects").OneOf(webhook.side_effects(), {"None", "NoneOnDryRun"});
  }
  if (const int timeout = webhook.timeout_seconds();
      webhook.has_timeout_seconds() && (timeout < 1 || timeout > 30)) {
    (field / "timeoutSeconds")
        .Invalid(timeout, "the timeout value must be between 1 and 30 seconds");
  }
  if constexpr (requires { webhook.reinvocation_policy(); }) {
    if (webhook.has_reinvocation_policy()) {
      (field / "reinvocationPolicy").OneOf(webhook.reinvocation_policy(), {"IfNeeded", "Never"});
    }
  }
}

template <typename Webhook>
void ValidateWebhook(const Webhook& webhook, const Leniency& leniency, const Field& field) {
  ValidateWebhookName(webhook.name(), field / "name");
  (field / "rules").Each(webhook.rules(), ValidateRuleWithOperations);
  ValidatePolicies(webhook, leniency, field);
  rules::ValidateSelector(webhook.namespace_selector(), leniency.selector_values,
                          field / "namespaceSelector");
  rules::ValidateSelector(webhook.object_selector(), leniency.selector_values,
                          field / "objectSelector");
  rules::ValidateWebhookClient(webhook.client_config(), field / "clientConfig");
  ValidateReviewVersions(webhook.admission_review_versions(), leniency,
                         field / "admissionReviewVersions");
  if (!leniency.match_conditions && !webhook.match_conditions().empty()) {
    ValidateMatchConditions(webhook.match_conditions(), cel::DeclareAdmissionVariables(),
                            field / "matchConditions");
  }
}

template <typename Configuration>
void ValidateWebhooks(const Configuration& configuration, const Configuration* old,
                      const Field& root) {
  const auto& webhooks = configuration.webhooks();
  Leniency leniency;
  if (old != nullptr) {
    const auto& stored = old->webhooks();
    // So one that was stored unchecked can still lose its finalizers.
    if (rules::Same(webhooks, stored)) return;
    leniency = LeniencyAfter(stored, webhooks);
  }
  absl::flat_hash_set<std::string> names;
  (root / "webhooks").Each(webhooks, [&](const auto& webhook, const Field& item) {
    ValidateWebhook(webhook, leniency, item);
    if (!leniency.repeated_names && !webhook.name().empty()) {
      (item / "name").Unique(webhook.name(), names);
    }
  });
}

template <typename Configuration>
bool WebhooksChanged(const Configuration& now, const Configuration& old) {
  const auto same = [](const auto& a, const auto& b) {
    return Equal(a, b) && a.client_config().has_ca_bundle() == b.client_config().has_ca_bundle() &&
           !rules::HoldsGivenEmpty(a);
  };
  return !std::ranges::equal(now.webhooks(), old.webhooks(), same) ||
         runtime::WasGivenEmpty(now, Configuration::kWebhooksFieldNumber);
}

template <typename Configuration>
ResourceDefinition DefineConfigurations() {
  ResourceDefinition definition = Resource<Configuration>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .raises_generation = WebhooksChanged<Configuration>,
      .write = {.validate = ValidateWebhooks<Configuration>},
      .table = {NameColumn(),
                {{"Webhooks", "integer"}, [](const Configuration& c) { return c.webhooks_size(); }},
                AgeColumn()},
  };
  definition.strategy.qualified_finalizers = false;
  return definition;
}

}  // namespace

const std::string* ReviewVersionAmong(const rules::List<std::string>& versions) {
  const auto found = std::ranges::find_if(
      versions, [](const std::string& version) { return version == "v1" || version == "v1beta1"; });
  return found == versions.end() ? nullptr : &*found;
}

ResourceDefinition MutatingWebhookConfigurations() {
  return DefineConfigurations<admissionregistration::v1::MutatingWebhookConfiguration>();
}

ResourceDefinition ValidatingWebhookConfigurations() {
  return DefineConfigurations<admissionregistration::v1::ValidatingWebhookConfiguration>();
}

}  // namespace keelson::admission
