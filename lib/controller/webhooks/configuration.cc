// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "controller/webhooks/definition.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/webhook_configuration.h"
#include "keelson/http/base_url.h"
#include "keelson/http/tls.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace webhooks {
namespace {

// The `clientConfig` that all the webhooks share, with no path yet.
absl::StatusOr<Value> ClientConfigAt(const WebhookLocation& location) {
  const ObjectKey& service = location.service;
  if (location.url.empty() == (service == ObjectKey())) {
    return absl::InvalidArgumentError("the webhooks' location needs either a service or a url");
  }
  Value config;
  if (location.url.empty()) {
    if (!CheckDnsLabel(service.namespace_).empty() || !CheckDnsLabel(service.name).empty() ||
        location.port == 0) {
      return absl::InvalidArgumentError(
          Cat("the webhooks' service needs a port, and DNS labels as its namespace and name: ",
              Quote(service.ToString())));
    }
    config.Ensure("service") = Value::Map{
        {"namespace", service.namespace_}, {"name", service.name}, {"port", location.port}};
  } else {
    KEELSON_ASSIGN_OR_RETURN(const auto url,
                             http::BaseUrl::Parse(location.url, "the webhooks' url"));
    if (!url.tls || url.user_info) {
      return absl::InvalidArgumentError("the webhooks' url must be https, and name no user");
    }
    config.Ensure("url") = Cat("https://", url.authority, url.prefix);
  }
  if (location.ca_bundle.empty()) return config;
  // A key that shares the certificates' file must not be published.
  const absl::StatusOr<std::string> certificates = http::CertificatesIn(location.ca_bundle);
  if (!certificates.ok()) {
    return absl::InvalidArgumentError(Cat("ca_bundle: ", certificates.status().message()));
  }
  config.Ensure("caBundle") = absl::Base64Escape(*certificates);
  return config;
}

Value WithPath(Value client_config, const std::string& path) {
  if (Value* url = client_config.Find("url")) {
    *url = url->as_string() + path;
  } else {
    client_config.Ensure("service").Ensure("path") = path;
  }
  return client_config;
}

const char* OperatorName(LabelSelector::Operator op) {
  if (op == LabelSelector::Operator::kIn) return "In";
  if (op == LabelSelector::Operator::kNotIn) return "NotIn";
  return op == LabelSelector::Operator::kExists ? "Exists" : "DoesNotExist";
}

absl::Status AddSelector(std::string_view field, const std::string& text, Value& entry) {
  KEELSON_ASSIGN_OR_RETURN(const LabelSelector selector, LabelSelector::Parse(text));
  for (const LabelSelector::Requirement& requirement : selector.requirements()) {
    Value expression =
        Value::Map{{"key", requirement.key}, {"operator", OperatorName(requirement.op)}};
    for (const std::string& value : requirement.values) {
      expression.Ensure("values").mutable_array().emplace_back(value);
    }
    entry.Ensure(field).Ensure("matchExpressions").mutable_array().push_back(std::move(expression));
  }
  return absl::OkStatus();
}

// A webhook that is down could otherwise refuse the very writes that would bring it back.
bool IsNeededToRecover(const Kind& kind) {
  const std::string resource = kind.group_resource().ToString();
  for (const char* needed : {"pods", "replicasets.apps", "deployments.apps", "endpoints",
                             "endpointslices.discovery.k8s.io", "leases.coordination.k8s.io"}) {
    if (resource == needed) return true;
  }
  return false;
}

std::string NamespaceSelectorOf(const ObjectWebhook& webhook, const std::string& own_namespace) {
  if (webhook.options.namespace_selector) return *webhook.options.namespace_selector;
  if (!IsNeededToRecover(webhook.kind)) return "";
  return Cat("kubernetes.io/metadata.name notin (kube-system,kube-node-lease",
             own_namespace.empty() ? "" : ",", own_namespace, ")");
}

Value::Array OperationsOf(const ObjectWebhook& webhook, Phase phase) {
  Value::Array operations;
  const bool mutates = phase == Phase::kMutate;
  if (mutates || webhook.validate) {
    operations.emplace_back("CREATE");
    if (!mutates || webhook.options.default_updates) operations.emplace_back("UPDATE");
  }
  if (!mutates && webhook.validate_delete) operations.emplace_back("DELETE");
  return operations;
}

Value RuleOf(const ObjectWebhook& webhook, Phase phase) {
  const Kind& kind = webhook.kind;
  Value::Array resources{Value(kind.plural)};
  for (const std::string& subresource : webhook.options.subresources) {
    resources.emplace_back(Cat(kind.plural, "/", subresource));
  }
  return Value::Map{{"apiGroups", Value::Array{Value(kind.gvk.group)}},
                    {"apiVersions", Value::Array{Value(kind.gvk.version)}},
                    {"operations", OperationsOf(webhook, phase)},
                    {"resources", std::move(resources)}};
}

// Kubernetes wants three segments or more.
std::string EntryName(const ObjectWebhook& webhook) {
  const GroupVersionKind& gvk = webhook.kind.gvk;
  const std::string& name = webhook.options.name;
  return Cat(name, name.empty() ? "" : ".", webhook.kind.plural, ".", gvk.version, ".",
             gvk.group.empty() ? "core" : gvk.group);
}

absl::StatusOr<Value> EntryOf(const ObjectWebhook& webhook, Phase phase,
                              const Value& client_config) {
  const WebhookOptions& options = webhook.options;
  const bool fails = options.failure_policy == WebhookOptions::FailurePolicy::kFail;
  Value entry = Value::Map{
      {"name", EntryName(webhook)},
      {"admissionReviewVersions", Value::Array{Value("v1")}},
      {"clientConfig", WithPath(client_config, PathOf(webhook, phase))},
      {"failurePolicy", fails ? "Fail" : "Ignore"},
      // The rule names one version, to which the server converts the writes in all others.
      {"matchPolicy", "Equivalent"},
      {"sideEffects", "None"},
      {"timeoutSeconds", absl::ToInt64Seconds(absl::Ceil(options.timeout, absl::Seconds(1)))}};
  entry.Ensure("rules").mutable_array().push_back(RuleOf(webhook, phase));
  const std::string& own_namespace = client_config["service"]["namespace"].as_string();
  KEELSON_RETURN_IF_ERROR(
      AddSelector("namespaceSelector", NamespaceSelectorOf(webhook, own_namespace), entry));
  KEELSON_RETURN_IF_ERROR(AddSelector("objectSelector", options.object_selector, entry));
  return entry;
}

Unstructured ConfigurationOf(const char* kind, const std::string& name,
                             const WebhookLocation& location, Value::Array entries) {
  Unstructured configuration(GroupVersionKind{"admissionregistration.k8s.io", "v1", kind});
  ObjectMeta& metadata = *configuration.mutable_metadata();
  metadata.set_name(name);
  for (const auto& [key, value] : location.annotations) {
    (*metadata.mutable_annotations())[key] = value;
  }
  configuration.mutable_content().Ensure("webhooks") = std::move(entries);
  return configuration;
}

}  // namespace
}  // namespace webhooks

absl::StatusOr<std::vector<Unstructured>> MakeWebhookConfigurations(
    const std::string& name, const std::vector<ObjectWebhook>& webhooks,
    const WebhookLocation& location) {
  if (!CheckDnsSubdomain(name).empty()) {
    return absl::InvalidArgumentError(
        Cat("the name of the webhook configurations, ", Quote(name), ", is no DNS subdomain"));
  }
  KEELSON_ASSIGN_OR_RETURN(const Value client_config, webhooks::ClientConfigAt(location));
  Value::Array mutating;
  Value::Array validating;
  std::set<std::string> paths;
  for (const ObjectWebhook& webhook : webhooks) {
    KEELSON_RETURN_IF_ERROR(webhooks::CheckWebhook(webhook));
    for (const webhooks::Phase phase : webhooks::PhasesOf(webhook)) {
      const std::string path = webhooks::PathOf(webhook, phase);
      if (!paths.insert(path).second) return webhooks::PathTakenError(path);
      KEELSON_ASSIGN_OR_RETURN(Value entry, webhooks::EntryOf(webhook, phase, client_config));
      (phase == webhooks::Phase::kMutate ? mutating : validating).push_back(std::move(entry));
    }
  }
  std::vector<Unstructured> configurations;
  if (!mutating.empty()) {
    configurations.push_back(webhooks::ConfigurationOf("MutatingWebhookConfiguration", name,
                                                       location, std::move(mutating)));
  }
  if (!validating.empty()) {
    configurations.push_back(webhooks::ConfigurationOf("ValidatingWebhookConfiguration", name,
                                                       location, std::move(validating)));
  }
  return configurations;
}

}  // namespace keelson
