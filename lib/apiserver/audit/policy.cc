// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <optional>
#include <utility>

#include "base/config_node.h"
#include "base/strings.h"
#include "keelson/apiserver/audit_log.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace {

using Patterns = std::vector<std::string>;

// An empty list asks for nothing.
bool IsListed(const Patterns& list, const std::string& name) {
  return list.empty() || std::ranges::count(list, name) > 0;
}

struct AuditedResources {
  bool Match(const Access& access) const {
    if (group != access.resource.group || !IsListed(names, access.name)) return false;
    const std::string& resource = access.resource.resource;
    const std::string& sub = access.subresource;
    return resources.empty() || std::ranges::any_of(resources, [&](const std::string& pattern) {
             return pattern == "*" || pattern == Cat(resource, "/*") ||
                    (sub.empty() ? pattern == resource
                                 : pattern == Cat(resource, "/", sub) || pattern == Cat("*/", sub));
           });
  }

  std::string group;
  Patterns resources;
  Patterns names;
};

struct AuditRule {
  bool Match(const User& user, const Access& access) const {
    const auto is_in = [&](const std::string& group) { return IsInGroup(user, group); };
    return IsListed(users, user.name) && IsListed(verbs, access.verb) &&
           (groups.empty() || std::ranges::any_of(groups, is_in)) &&
           (access.is_resource() ? MatchResource(access) : MatchPath(access.path));
  }

  bool MatchResource(const Access& access) const {
    const auto matches = [&](const AuditedResources& some) { return some.Match(access); };
    return paths.empty() && IsListed(namespaces, access.namespace_) &&
           (resources.empty() || std::ranges::any_of(resources, matches));
  }

  bool MatchPath(std::string_view path) const {
    const auto matches = [&](std::string_view pattern) {
      return pattern.ends_with('*') ? path.starts_with(pattern.substr(0, pattern.size() - 1))
                                    : path == pattern;
    };
    return resources.empty() && namespaces.empty() &&
           (paths.empty() || std::ranges::any_of(paths, matches));
  }

  AuditChoice choice;
  Patterns users;
  Patterns groups;
  Patterns verbs;
  Patterns namespaces;
  Patterns paths;
  std::vector<AuditedResources> resources;
};

// A policy's own are added to by each rule.
AuditChoice WithOmissions(AuditChoice choice, const ConfigNode& node) {
  for (const ConfigNode& stage : node["omitStages"].Items()) {
    const std::size_t index =
        stage.OneOf({"RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"});
    if (index < 3) choice.omitted_stages.insert(static_cast<AuditStage>(index));
  }
  if (const ConfigNode omit = node["omitManagedFields"]; !omit.absent()) {
    choice.omit_managed_fields = omit.Flag();
  }
  return choice;
}

AuditedResources ReadAuditedResources(const ConfigNode& node) {
  node.Keys({"group", "resources", "resourceNames"});
  AuditedResources read{node["group"].Text(), node["resources"].Texts(),
                        node["resourceNames"].Texts()};
  if (!read.group.empty() && !CheckDnsSubdomain(read.group).empty()) {
    node["group"].Refuse("must be the name of an API group, with no version or wildcard");
  }
  if (!read.names.empty() && read.resources.empty())
    node["resourceNames"].Refuse("needs resources");
  return read;
}

AuditRule ReadAuditRule(const ConfigNode& node, const AuditChoice& common) {
  node.Keys({"level", "users", "userGroups", "verbs", "resources", "namespaces", "nonResourceURLs",
             "omitStages", "omitManagedFields"});
  AuditRule rule{.choice = WithOmissions(common, node),
                 .users = node["users"].Texts(),
                 .groups = node["userGroups"].Texts(),
                 .verbs = node["verbs"].Texts(),
                 .namespaces = node["namespaces"].Texts()};
  rule.choice.level = static_cast<AuditLevel>(
      node["level"].OneOf({"None", "Metadata", "Request", "RequestResponse"}));
  for (const ConfigNode& some : node["resources"].Items()) {
    rule.resources.push_back(ReadAuditedResources(some));
  }
  for (const ConfigNode& url : node["nonResourceURLs"].Items()) {
    const std::string& path = rule.paths.emplace_back(url.Text());
    if (path != "*" && (!path.starts_with('/') || path.find('*') < path.size() - 1)) {
      url.Refuse("must start with a slash, and can have a * only at its end");
    }
    if (!rule.resources.empty() || !rule.namespaces.empty()) {
      url.Refuse("cannot be in a rule that has resources or namespaces");
    }
  }
  return rule;
}

}  // namespace

absl::StatusOr<decltype(AuditOptions::choose)> ParseAuditPolicy(std::string_view text) {
  KEELSON_ASSIGN_OR_RETURN(const Value document, ConfigNode::Parse(text));
  absl::Status fault;
  const ConfigNode policy(document, fault);
  policy["kind"].OneOf({"Policy"});
  policy["apiVersion"].OneOf({"audit.k8s.io/v1"});
  policy.Keys({"apiVersion", "kind", "metadata", "rules", "omitStages", "omitManagedFields"});
  const AuditChoice common = WithOmissions({.omitted_stages = {}}, policy);
  std::vector<AuditRule> rules;
  for (const ConfigNode& rule : policy["rules"].Items())
    rules.push_back(ReadAuditRule(rule, common));
  if (rules.empty()) policy["rules"].Refuse("there must be at least one");
  KEELSON_RETURN_IF_ERROR(fault);
  return [all = std::move(rules)](const User& sender, const Access& access) {
    for (const AuditRule& rule : all) {
      if (rule.Match(sender, access)) return rule.choice;
    }
    return AuditChoice{.level = AuditLevel::kNone};
  };
}

}  // namespace keelson
