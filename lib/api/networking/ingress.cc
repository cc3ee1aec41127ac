// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "api/networking/networking.h"
#include "api/rules/address.h"

namespace keelson::rules {
namespace {

// A DNS name, whose first label may be "*".
NameProblems CheckIngressHost(std::string_view host) {
  return CheckDnsSubdomain(host.starts_with("*.") ? host.substr(2) : host);
}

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

void ValidateServiceBackend(const networking::v1::IngressServiceBackend& service,
                            const Field& backend) {
  const Field field = backend / "service";
  if ((field / "name").Present(service.name())) {
    (field / "name").Name(service.name(), CheckDns1035Label);
  }
  const networking::v1::ServiceBackendPort& port = service.port();
  if (!port.name().empty() && port.number() != 0) {
    backend.Invalid(port, "may give the port's name or its number, but not both");
  } else if (!port.name().empty()) {
    (field / "port" / "name").Name(port.name(), CheckPortName);
  } else if (port.number() != 0) {
    (field / "port" / "number").PortNumber(port.number());
  } else {
    backend.Required("needs the port's name or number");
  }
}

void ValidateIngressBackend(const networking::v1::IngressBackend& backend, const Field& field) {
  if (backend.has_resource() == backend.has_service()) {
    field.Invalid(backend, "must have either a service or a resource");
  } else if (backend.has_resource()) {
    ValidateIngressReference(backend.resource(), field / "resource");
  } else {
    ValidateServiceBackend(backend.service(), field);
  }
}

// A path that the proxy matches as it stands, so it must be in its normal form.
void ValidateLiteralPath(std::string_view path, const Field& field) {
  for (const std::string_view part : {"//", "/./", "/../", "%2f", "%2F"}) {
    if (path.find(part) != std::string_view::npos) field.Invalid(path, Cat("may not hold ", part));
  }
  if (path.ends_with("/.") || path.ends_with("/..")) field.Invalid(path, "may not end in . or ..");
}

void ValidateIngressPath(const networking::v1::HTTPIngressPath& path, const Field& field) {
  if (!path.has_path_type()) return (field / "pathType").Required();
  if ((field / "pathType").OneOf(path.path_type(), {"Exact", "ImplementationSpecific", "Prefix"})) {
    const bool literal = path.path_type() != "ImplementationSpecific";
    if (!path.path().starts_with('/') && (literal || !path.path().empty())) {
      (field / "path").Invalid(path.path(), "must begin with a slash");
    }
    if (literal) ValidateLiteralPath(path.path(), field / "path");
  }
  ValidateIngressBackend(path.backend(), field / "backend");
}

void ValidateIngressRule(const networking::v1::IngressRule& rule, const Field& field) {
  if (rule.host().starts_with('*')) {
    (field / "host").Name(rule.host(), CheckIngressHost);
  } else if (!rule.host().empty()) {
    ValidateHostName(rule.host(), field / "host");
  }
  if (!rule.ingress_rule_value().has_http()) return;
  const auto& paths = rule.ingress_rule_value().http().paths();
  if (paths.empty()) (field / "http" / "paths").Required();
  (field / "http" / "paths").Each(paths, ValidateIngressPath);
}

bool HasOddSecretName(const networking::v1::IngressTLS& tls) {
  return !tls.secret_name().empty() && !CheckDnsSubdomain(tls.secret_name()).empty();
}

// A domain and a path, such as "example.com/ingress".
void ValidateControllerName(std::string_view name, const Field& field) {
  field.MaxLength(name, 250);
  if (!field.Present(name)) return;
  const std::size_t slash = name.find('/');
  if (slash == 0 || slash == std::string_view::npos || slash + 1 == name.size()) {
    return field.Invalid(name, "must be a domain and a path, such as example.com/ingress");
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

void ValidateClassParameters(const networking::v1::IngressClassParametersReference& parameters,
                             const Field& field) {
  ValidateIngressReference(parameters, field);
  (field / "scope").OneOf(parameters.scope(), {"Cluster", "Namespace"});
  const Field namespace_field = field / "namespace";
  if (parameters.scope() == "Cluster" && parameters.has_namespace_()) {
    namespace_field.Forbidden("is only for the scope Namespace");
  } else if (parameters.scope() == "Namespace" && !parameters.has_namespace_()) {
    namespace_field.Required("when the scope is Namespace");
  } else if (parameters.scope() == "Namespace") {
    namespace_field.Name(parameters.namespace_(), CheckDnsLabel);
  }
}

}  // namespace

void ValidateIngress(const networking::v1::Ingress& ingress, const networking::v1::Ingress* old,
                     const Field& root) {
  const networking::v1::IngressSpec& spec = ingress.spec();
  const Field field = root / "spec";
  if (spec.has_default_backend()) {
    ValidateIngressBackend(spec.default_backend(), field / "defaultBackend");
  } else if (spec.rules().empty()) {
    field.Invalid(Value(), "needs a defaultBackend or rules");
  }
  (field / "rules").Each(spec.rules(), ValidateIngressRule);
  // Older servers stored any secret name, and such an Ingress must stay editable.
  const bool any_secret =
      old != nullptr && std::ranges::any_of(old->spec().tls(), HasOddSecretName);
  (field / "tls").Each(spec.tls(), [&](const networking::v1::IngressTLS& tls, const Field& item) {
    (item / "hosts").Each(tls.hosts(), [](const std::string& host, const Field& entry) {
      entry.Name(host, CheckIngressHost);
    });
    if (!any_secret && !tls.secret_name().empty()) {
      (item / "secretName").Name(tls.secret_name(), CheckDnsSubdomain);
    }
  });
  if (!spec.has_ingress_class_name()) return;
  (field / "ingressClassName").Name(spec.ingress_class_name(), CheckDnsSubdomain);
  const StringMap& annotations = ingress.metadata().annotations();
  const auto named = annotations.find(kIngressClassAnnotation);
  if (old == nullptr && named != annotations.end() && named->second != spec.ingress_class_name()) {
    (root / "annotations" / kIngressClassAnnotation)
        .Invalid(named->second, "must agree with spec.ingressClassName");
  }
}

void ValidateIngressStatus(const networking::v1::Ingress& ingress,
                           const networking::v1::Ingress* /*old*/, const Field& root) {
  (root / "status" / "loadBalancer" / "ingress")
      .Each(ingress.status().load_balancer().ingress(), [](const auto& entry, const Field& field) {
        if (!entry.ip().empty()) ValidateAddress(entry.ip(), field / "ip");
        if (!entry.hostname().empty()) ValidateHostName(entry.hostname(), field / "hostname");
      });
}

void ValidateIngressClass(const networking::v1::IngressClass& ingress_class,
                          const networking::v1::IngressClass* old, const Field& root) {
  const networking::v1::IngressClassSpec& spec = ingress_class.spec();
  const Field controller = root / "spec" / "controller";
  ValidateControllerName(spec.controller(), controller);
  if (old != nullptr) controller.Immutable(spec.controller(), old->spec().controller());
  if (spec.has_parameters())
    ValidateClassParameters(spec.parameters(), root / "spec" / "parameters");
}

}  // namespace keelson::rules
