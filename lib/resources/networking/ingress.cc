// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/address.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using networking::v1::Ingress;
using networking::v1::IngressClass;

// A DNS name, whose first label may be "*".
NameProblems CheckIngressHost(std::string_view host) {
  if (host.find('*') == std::string_view::npos) return CheckDnsSubdomain(host);
  NameProblems problems;
  if (host.size() > 253) {
    problems.Add("must be no more than 253 characters");
  } else if (!host.starts_with("*.") || !CheckDnsSubdomain(host.substr(2)).empty()) {
    problems.Add(
        "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain");
  }
  return problems;
}

// What older or differently configured servers stored. Such an Ingress must stay editable.
struct IngressExcuses {
  bool secret_names = false;
  bool wildcard_paths = false;  // Anything under a rule whose host has a wildcard.
  NameRule service_names = CheckDns1035Label;
};

// For both of the messages that name an object by group, kind and name.
template <typename Reference>
void ValidateIngressReference(const Reference& reference, const Field& field) {
  if (reference.has_api_group())
    (field / "apiGroup").Name(reference.api_group(), CheckDnsSubdomain);
  (field / "kind").Present(reference.kind());
  (field / "kind").Name(reference.kind(), CheckPathSegmentName);
  (field / "name").Present(reference.name());
  (field / "name").Name(reference.name(), CheckPathSegmentName);
}

void ValidateServiceBackend(const networking::v1::IngressServiceBackend& service, NameRule rule,
                            const Field& backend) {
  const Field field = backend / "service";
  if ((field / "name").Present(service.name())) {
    (field / "name").Name(service.name(), rule);
  }
  const networking::v1::ServiceBackendPort& port = service.port();
  if (!port.name().empty() && port.number() != 0) {
    backend.Invalid("", "cannot set both port name & port number");
  } else if (!port.name().empty()) {
    (field / "port" / "name").Name(port.name(), rules::CheckPortName);
  } else if (port.number() != 0) {
    (field / "port" / "number").PortNumber(port.number());
  } else {
    backend.Required("port name or number is required");
  }
}

void ValidateIngressBackend(const networking::v1::IngressBackend& backend, NameRule service_names,
                            const Field& field) {
  if (backend.has_resource() == backend.has_service()) {
    field.Invalid("", backend.has_service() ? "cannot set both resource and service backends"
                                            : "resource or service backend is required");
  } else if (backend.has_resource()) {
    ValidateIngressReference(backend.resource(), field / "resource");
  } else {
    ValidateServiceBackend(backend.service(), service_names, field);
  }
}

// A path that the proxy matches as it stands, so it must be in its normal form.
void ValidateLiteralPath(std::string_view path, const Field& field) {
  for (const std::string_view part : {"//", "/./", "/../", "%2f", "%2F"}) {
    if (path.find(part) != std::string_view::npos)
      field.Invalid(path, Cat("must not contain '", part, "'"));
  }
  for (const std::string_view end : {"/..", "/."}) {
    if (path.ends_with(end)) field.Invalid(path, Cat("cannot end with '", end, "'"));
  }
}

void ValidateIngressPath(const networking::v1::HTTPIngressPath& path, NameRule service_names,
                         const Field& field) {
  if (!path.has_path_type()) return (field / "pathType").Required("pathType must be specified");
  if ((field / "pathType").OneOf(path.path_type(), {"Exact", "ImplementationSpecific", "Prefix"})) {
    const bool literal = path.path_type() != "ImplementationSpecific";
    if (!path.path().starts_with('/') && (literal || !path.path().empty())) {
      (field / "path").Invalid(path.path(), "must be an absolute path");
    }
    if (literal) ValidateLiteralPath(path.path(), field / "path");
  }
  ValidateIngressBackend(path.backend(), service_names, field / "backend");
}

bool HasWildcard(const networking::v1::IngressRule& rule) {
  return rule.host().find('*') != std::string::npos;
}

void ValidateRulePaths(const networking::v1::IngressRule& rule, NameRule service_names,
                       const Field& field) {
  if (!rule.ingress_rule_value().has_http()) return;
  const auto& paths = rule.ingress_rule_value().http().paths();
  if (paths.empty()) (field / "http" / "paths").Required();
  (field / "http" / "paths").Each(paths, [service_names](const auto& path, const Field& item) {
    ValidateIngressPath(path, service_names, item);
  });
}

void ValidateIngressRule(const networking::v1::IngressRule& rule, const IngressExcuses& excuses,
                         const Field& field) {
  if (HasWildcard(rule)) {
    (field / "host").Name(rule.host(), CheckIngressHost);
    if (excuses.wildcard_paths) return;
  } else if (!rule.host().empty()) {
    rules::ValidateHostName(rule.host(), field / "host");
  }
  ValidateRulePaths(rule, excuses.service_names, field);
}

IngressExcuses ExcusesAfter(const networking::v1::IngressSpec& old) {
  IngressExcuses excuses;
  for (const networking::v1::IngressTLS& tls : old.tls()) {
    if (tls.secret_name().empty() || CheckDnsSubdomain(tls.secret_name()).empty()) continue;
    excuses.secret_names = true;
  }
  for (const networking::v1::IngressRule& rule : old.rules()) {
    FieldErrors errors;
    if (HasWildcard(rule)) ValidateRulePaths(rule, CheckDns1035Label, Field(errors));
    if (!errors.empty()) excuses.wildcard_paths = true;
    for (const auto& path : rule.ingress_rule_value().http().paths()) {
      const std::string& name = path.backend().service().name();
      if (CheckDnsLabel(name).empty() && !CheckDns1035Label(name).empty()) {
        excuses.service_names = CheckDnsLabel;
      }
    }
  }
  return excuses;
}

// A domain and a path, such as "example.com/ingress".
void ValidateControllerName(std::string_view name, const Field& field) {
  field.MaxLength(name, 250);
  if (!field.Present(name)) return;
  const std::size_t slash = name.find('/');
  if (slash == 0 || slash == std::string_view::npos || slash + 1 == name.size()) {
    return field.Invalid(name, "must be a domain-prefixed path (such as \"acme.io/foo\")");
  }
  field.Name(name.substr(0, slash), CheckDnsSubdomain);
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("/-._~%!$&'()*+,;=:").find(c) != std::string_view::npos;
  };
  if (!std::ranges::all_of(name.substr(slash), fits)) {
    field.Invalid(name, "must hold only the characters of a URL's path");
  }
}

void ValidateIngressClassParameters(
    const networking::v1::IngressClassParametersReference& parameters, const Field& field) {
  ValidateIngressReference(parameters, field);
  (field / "scope").OneOf(parameters.scope(), {"Cluster", "Namespace"});
  const Field namespace_field = field / "namespace";
  if (parameters.scope() == "Cluster" && parameters.has_namespace_()) {
    namespace_field.Forbidden("`parameters.scope` is set to 'Cluster'");
  } else if (parameters.scope() == "Namespace" && !parameters.has_namespace_()) {
    namespace_field.Required("`parameters.scope` is set to 'Namespace'");
  } else if (parameters.scope() == "Namespace") {
    namespace_field.Name(parameters.namespace_(), CheckDnsLabel);
  }
}

void ValidateIngress(const networking::v1::Ingress& ingress, const networking::v1::Ingress* old,
                     const Field& root) {
  const networking::v1::IngressSpec& spec = ingress.spec();
  const Field field = root / "spec";
  const IngressExcuses excuses = old != nullptr ? ExcusesAfter(old->spec()) : IngressExcuses();
  if (spec.has_default_backend()) {
    ValidateIngressBackend(spec.default_backend(), excuses.service_names, field / "defaultBackend");
  } else if (spec.rules().empty()) {
    field.Invalid(Value(), "either `defaultBackend` or `rules` must be specified");
  }
  (field / "rules").Each(spec.rules(), [&excuses](const auto& rule, const Field& item) {
    ValidateIngressRule(rule, excuses, item);
  });
  (field / "tls").Each(spec.tls(), [&](const networking::v1::IngressTLS& tls, const Field& item) {
    (item / "hosts").Each(tls.hosts(), [](const std::string& host, const Field& entry) {
      entry.Name(host, CheckIngressHost);
    });
    if (!excuses.secret_names && !tls.secret_name().empty()) {
      (item / "secretName").Name(tls.secret_name(), CheckDnsSubdomain);
    }
  });
  if (!spec.has_ingress_class_name()) return;
  (field / "ingressClassName").Name(spec.ingress_class_name(), CheckDnsSubdomain);
  const StringMap& annotations = ingress.metadata().annotations();
  const auto named = annotations.find(api::kIngressClassAnnotation);
  if (old == nullptr && named != annotations.end() && named->second != spec.ingress_class_name()) {
    (root / "annotations" / api::kIngressClassAnnotation)
        .Invalid(named->second, "must match `ingressClassName` when both are specified");
  }
}

void ValidateIngressStatus(const networking::v1::Ingress& ingress,
                           const networking::v1::Ingress* old, const Field& root) {
  const absl::flat_hash_set<std::string> excused = rules::StoredBalancerIps(old);
  (root / "status" / "loadBalancer" / "ingress")
      .Each(ingress.status().load_balancer().ingress(), [&](const auto& entry, const Field& field) {
        if (!entry.ip().empty() && !excused.contains(entry.ip())) {
          rules::ValidateAddress(entry.ip(), field / "ip");
        }
        if (!entry.hostname().empty())
          rules::ValidateHostName(entry.hostname(), field / "hostname");
      });
}

void ValidateIngressClass(const networking::v1::IngressClass& ingress_class,
                          const networking::v1::IngressClass* old, const Field& root) {
  const networking::v1::IngressClassSpec& spec = ingress_class.spec();
  const Field controller = root / "spec" / "controller";
  ValidateControllerName(spec.controller(), controller);
  if (old != nullptr) controller.Immutable(spec.controller(), old->spec().controller());
  if (spec.has_parameters())
    ValidateIngressClassParameters(spec.parameters(), root / "spec" / "parameters");
}

void WarnOfIngress(const Ingress& ingress, const Ingress* old, const rest::Call& call) {
  if (old == nullptr && !ingress.spec().has_ingress_class_name() &&
      ingress.metadata().annotations().contains(api::kIngressClassAnnotation)) {
    call.Warn(
        "annotation \"kubernetes.io/ingress.class\" is deprecated, please use "
        "'spec.ingressClassName' instead");
  }
}

Value IngressClassCell(const Ingress& ingress) {
  return OrNone(ingress.spec().ingress_class_name());
}

// Kubernetes counts the rules that it has not shown, with a host or without.
Value IngressHostsCell(const Ingress& ingress) {
  ShortList list(3);
  int hostless = 0;
  bool cut = false;
  for (const networking::v1::IngressRule& rule : ingress.spec().rules()) {
    cut = list.full();
    if (cut || !rule.host().empty()) {
      list.Add(rule.host());
    } else {
      ++hostless;
    }
  }
  if (cut) list.Skip(hostless);
  return list.Or("*");
}

Value IngressAddressCell(const Ingress& ingress) {
  return absl::StrJoin(BalancerAddresses(ingress.status()), ",");
}

Value IngressPortsCell(const Ingress& ingress) {
  return ingress.spec().tls().empty() ? "80" : "80, 443";
}

Value ClassControllerCell(const IngressClass& ingress_class) {
  return ingress_class.spec().controller();
}

Value ClassParametersCell(const IngressClass& ingress_class) {
  if (!ingress_class.spec().has_parameters()) return "<none>";
  const auto& parameters = ingress_class.spec().parameters();
  return Cat(parameters.kind(), parameters.has_api_group() ? "." : "", parameters.api_group(), "/",
             parameters.name());
}

}  // namespace

ResourceDefinition DefineIngressClasses() {
  return Resource<IngressClass>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<IngressClass>,
      .write = {.validate = ValidateIngressClass},
      .table = {NameColumn(),
                {{"Controller"}, ClassControllerCell},
                {{"Parameters"}, ClassParametersCell},
                AgeColumn()},
  };
}

ResourceDefinition DefineIngresses() {
  return Resource<Ingress>{
      .style = ResourceStyle::kBuiltin,
      .stored_under = "ingress",
      .raises_generation = SpecChanged<Ingress>,
      .write = {.validate = ValidateIngress, .warn = WarnOfIngress},
      .status = {.validate = ValidateIngressStatus, .warn = WarnOfBalancer<Ingress>},
      .table = {NameColumn(),
                {{"Class"}, IngressClassCell},
                {{"Hosts"}, IngressHostsCell},
                {{"Address"}, IngressAddressCell},
                {{"Ports"}, IngressPortsCell},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
