// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "resources/flowcontrol/defaults.h"
#include "resources/flowcontrol/validation.h"
#include "resources/vocabulary.h"

namespace keelson::resources::flow {
namespace {

using Words = List<std::string>;

// Whether this member of a subject is the one that its kind calls for, and is there.
bool TakeSubjectMember(const apf::Subject& subject, std::string_view kind, std::string_view member,
                       bool present, const Field& field) {
  const bool wanted = subject.kind() == kind;
  if (wanted && !present) {
    (field / member).Required(Cat(member, " is required when subject kind is '", kind, "'"));
  } else if (!wanted && present) {
    (field / member).Forbidden(Cat(member, " is forbidden when subject kind is not '", kind, "'"));
  }
  return wanted && present;
}

void ValidateAccountSubject(const apf::ServiceAccountSubject& account, const Field& field) {
  if ((field / "name").Present(account.name()) && account.name() != "*") {
    (field / "name").Name(account.name(), CheckDnsSubdomain);
  }
  const Field home = field / "namespace";
  if (home.Present(account.namespace_(), "must specify namespace for service account")) {
    home.Name(account.namespace_(), CheckDnsLabel);
  }
}

void ValidateSubject(const apf::Subject& subject, const Field& field) {
  if (!(field / "kind").OneOf(subject.kind(), {"Group", "ServiceAccount", "User"})) return;
  if (TakeSubjectMember(subject, "ServiceAccount", "serviceAccount", subject.has_service_account(),
                        field)) {
    ValidateAccountSubject(subject.service_account(), field / "serviceAccount");
  }
  if (TakeSubjectMember(subject, "User", "user", subject.has_user(), field)) {
    (field / "user" / "name").Present(subject.user().name());
  }
  if (TakeSubjectMember(subject, "Group", "group", subject.has_group(), field)) {
    (field / "group" / "name").Present(subject.group().name());
  }
}

// Whether the list has "*", which must then stand alone.
bool TakeWildcard(const Words& words, std::string_view noun, const Field& field) {
  if (!Contains(words, "*")) return false;
  if (words.size() > 1) {
    field.Invalid(ShownValue(words), Cat("if '*' is present, must not specify other ", noun));
  }
  return true;
}

void ValidateVerbs(const Words& verbs, const Field& field) {
  const std::initializer_list<std::string_view> known = {
      "create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"};
  if (verbs.empty()) field.Required("verbs must contain at least one value");
  const auto is_known = [&](const std::string& verb) { return IsAnyOf(verb, known); };
  if (!TakeWildcard(verbs, "verbs", field) && !std::ranges::all_of(verbs, is_known)) {
    field.NotSupported(ShownValue(verbs), known);
  }
}

void ValidateRuleNamespace(const std::string& name, const Field& field) {
  for (const std::string_view problem : CheckDnsLabel(name)) {
    field.Invalid(name, Cat("each member of this list must be '*' or a DNS-1123 label; ", problem));
  }
}

void ValidateResourceRule(const apf::ResourcePolicyRule& rule, const Field& field) {
  ValidateVerbs(rule.verbs(), field / "verbs");
  if (rule.api_groups().empty()) {
    (field / "apiGroups").Required("resource rules must supply at least one api group");
  }
  TakeWildcard(rule.api_groups(), "api groups", field / "apiGroups");
  if (rule.resources().empty()) {
    (field / "resources").Required("resource rules must supply at least one resource");
  }
  TakeWildcard(rule.resources(), "resources", field / "resources");
  const Field namespaces = field / "namespaces";
  if (rule.namespaces().empty() && !rule.cluster_scope()) {
    namespaces.Required(
        "resource rules that are not cluster scoped must supply at least one namespace");
  } else if (!TakeWildcard(rule.namespaces(), "namespaces", namespaces)) {
    namespaces.Each(rule.namespaces(), ValidateRuleNamespace);
  }
}

NameProblems CheckUrlPattern(std::string_view path) {
  NameProblems problems;
  const std::string_view stem = path.ends_with("/*") ? path.substr(0, path.size() - 1) : path;
  if (path.empty()) {
    problems.Add("must not be empty");
  } else if (!path.starts_with('/')) {
    problems.Add("must start with slash");
  } else if (path.find(' ') != std::string_view::npos) {
    problems.Add("must not contain white-space");
  } else if (path.find("//") != std::string_view::npos) {
    problems.Add("must not contain double slash");
  } else if (stem.find('*') != std::string_view::npos) {
    problems.Add("wildcard can only do suffix matching");
  }
  return problems;
}

void ValidateUrlRule(const apf::NonResourcePolicyRule& rule, const Field& field) {
  ValidateVerbs(rule.verbs(), field / "verbs");
  const Field urls = field / "nonResourceURLs";
  if (rule.non_resource_urls().empty()) {
    urls.Required("nonResourceURLs must contain at least one value");
  } else if (!TakeWildcard(rule.non_resource_urls(), "non-resource URLs", urls)) {
    urls.Names(rule.non_resource_urls(), CheckUrlPattern);
  }
}

void ValidateRule(const apf::PolicyRulesWithSubjects& rule, const Field& field) {
  if (rule.subjects().empty()) {
    (field / "subjects").Required("subjects must contain at least one value");
  }
  (field / "subjects").Each(rule.subjects(), ValidateSubject);
  if (rule.resource_rules().empty() && rule.non_resource_rules().empty()) {
    field.Required("at least one of resourceRules and nonResourceRules has to be non-empty");
  }
  (field / "resourceRules").Each(rule.resource_rules(), ValidateResourceRule);
  (field / "nonResourceRules").Each(rule.non_resource_rules(), ValidateUrlRule);
}

void ValidatePrecedence(int precedence, std::string_view name, const Field& field) {
  if (precedence <= 0) {
    field.Invalid(precedence, "must be a positive value");
  } else if (precedence > 10000) {
    field.Invalid(precedence, "must not be greater than 10000");
  } else if (precedence == 1 && name != kExempt) {
    field.Invalid(precedence, "only the schema named 'exempt' may have matchingPrecedence 1");
  }
}

}  // namespace

void ValidateSchema(const apf::FlowSchema& schema, const apf::FlowSchema* old, const Field& root) {
  const apf::FlowSchemaSpec& spec = schema.spec();
  if (old != nullptr && Equal(spec, old->spec())) return;
  const std::string& name = schema.metadata().name();
  const Field field = root / "spec";
  ValidatePrecedence(spec.matching_precedence(), name, field / "matchingPrecedence");
  if (spec.has_distinguisher_method()) {
    (field / "distinguisherMethod" / "type")
        .OneOf(spec.distinguisher_method().type(), {"ByNamespace", "ByUser"});
  }
  const Field level = field / "priorityLevelConfiguration" / "name";
  if (level.Present(spec.priority_level_configuration().name(),
                    "must reference a priority level")) {
    level.Name(spec.priority_level_configuration().name(), CheckDnsSubdomain);
  }
  (field / "rules").Each(spec.rules(), ValidateRule);
  if (IsMandatory(name) && !Equal(spec, DefaultSchemas().at(name).spec())) {
    field.Invalid(spec, Cat("spec of '", name, "' must equal the fixed value"));
  }
}

}  // namespace keelson::resources::flow
