// SPDX-License-Identifier: Apache-2.0
//
// A kube-apiserver on the same storage rewrites any of these that differs from its own.
#include "resources/flowcontrol/defaults.h"

#include <initializer_list>
#include <utility>
#include <vector>

#include "keelson/patch/apply.h"
#include "resources/flowcontrol/dangling.h"

namespace keelson::resources::flow {
namespace {

using Texts = std::initializer_list<const char*>;

template <typename T>
Object AsDefault(T object, const std::string& name) {
  object.mutable_metadata()->set_name(name);
  (*object.mutable_metadata()->mutable_annotations())["apf.kubernetes.io/autoupdate-spec"] = "true";
  Object result(std::move(object));
  RecordUpdate(
      KindOf<T>(), nullptr, result,
      {.name = "api-priority-and-fairness-config-producer-v1", .ignored_fields = {"status"}});
  result.mutable_metadata()->set_generation(1);
  return result;
}

struct LevelRow {
  const char* name;
  int shares;
  int lendable_percent;
  int queues = 0;  // With none, it rejects what is over its limit.
  int hand_size = 6;
};

constexpr LevelRow kLevelRows[] = {
    {"exempt", 0, 0},
    {"catch-all", 5, 0},
    {"global-default", 20, 50, 128},
    {"leader-election", 10, 0, 16, 4},
    {"node-high", 40, 25, 64},
    {"system", 30, 33, 64},
    {"workload-high", 40, 50, 128},
    {"workload-low", 100, 90, 128},
};

apf::PriorityLevelConfiguration MakeLevel(const LevelRow& row) {
  apf::PriorityLevelConfiguration level;
  auto& spec = *level.mutable_spec();
  const auto set_shares = [&row](auto& shares) {
    shares.set_nominal_concurrency_shares(row.shares);
    shares.set_lendable_percent(row.lendable_percent);
  };
  if (row.name == kExempt) {
    spec.set_type("Exempt");
    set_shares(*spec.mutable_exempt());
    return level;
  }
  spec.set_type("Limited");
  set_shares(*spec.mutable_limited());
  apf::LimitResponse& response = *spec.mutable_limited()->mutable_limit_response();
  response.set_type(row.queues > 0 ? "Queue" : "Reject");
  if (row.queues > 0) {
    response.mutable_queuing()->set_queues(row.queues);
    response.mutable_queuing()->set_hand_size(row.hand_size);
    response.mutable_queuing()->set_queue_length_limit(50);
  }
  return level;
}

// Spells out the one rule of a default schema.
class Requests {
 public:
  Requests& OfUser(const char* name) {
    AddSubject("User").mutable_user()->set_name(name);
    return *this;
  }
  Requests& OfGroup(const char* name) {
    AddSubject("Group").mutable_group()->set_name(name);
    return *this;
  }
  Requests& OfEveryone() {
    return OfGroup("system:unauthenticated").OfGroup("system:authenticated");
  }
  Requests& OfSystemAccounts() {
    auto& account = *AddSubject("ServiceAccount").mutable_service_account();
    account.set_namespace_("kube-system");
    account.set_name("*");
    return *this;
  }

  Requests& ForResources(Texts verbs, const char* group, Texts resources, bool cluster_scope) {
    apf::ResourcePolicyRule& rule = *rule_.add_resource_rules();
    rule.mutable_verbs()->Add(verbs.begin(), verbs.end());
    rule.add_api_groups(group);
    rule.mutable_resources()->Add(resources.begin(), resources.end());
    rule.set_cluster_scope(cluster_scope);
    rule.add_namespaces("*");
    return *this;
  }
  Requests& ForUrls(const char* verb, Texts urls) {
    apf::NonResourcePolicyRule& rule = *rule_.add_non_resource_rules();
    rule.add_verbs(verb);
    rule.mutable_non_resource_urls()->Add(urls.begin(), urls.end());
    return *this;
  }
  Requests& ForLeases(Texts verbs) {
    return ForResources(verbs, "coordination.k8s.io", {"leases"}, /*cluster_scope=*/false);
  }
  Requests& ForAnything() {
    return ForResources({"*"}, "*", {"*"}, /*cluster_scope=*/true).ForUrls("*", {"*"});
  }

  const apf::PolicyRulesWithSubjects& rule() const { return rule_; }

 private:
  apf::Subject& AddSubject(const char* kind) {
    apf::Subject& subject = *rule_.add_subjects();
    subject.set_kind(kind);
    return subject;
  }

  apf::PolicyRulesWithSubjects rule_;
};

struct SchemaRow {
  int precedence;
  const char* name;
  const char* level;
  const char* distinguisher;  // Null for none.
  Requests requests;
};

std::vector<SchemaRow> SchemaRows() {
  constexpr char kManager[] = "system:kube-controller-manager";
  constexpr char kScheduler[] = "system:kube-scheduler";
  return {
      {1, "exempt", "exempt", nullptr, Requests().OfGroup("system:masters").ForAnything()},
      {2, "probes", "exempt", nullptr,
       Requests().OfEveryone().ForUrls("get", {"/healthz", "/readyz", "/livez"})},
      {100, "system-leader-election", "leader-election", "ByUser",
       Requests()
           .OfUser(kManager)
           .OfUser(kScheduler)
           .OfSystemAccounts()
           .ForLeases({"get", "create", "update"})},
      {400, "system-node-high", "node-high", "ByUser",
       Requests()
           .OfGroup("system:nodes")
           .ForResources({"*"}, "", {"nodes", "nodes/status"}, /*cluster_scope=*/true)
           .ForLeases({"*"})},
      {500, "system-nodes", "system", "ByUser", Requests().OfGroup("system:nodes").ForAnything()},
      {800, "kube-controller-manager", "workload-high", "ByNamespace",
       Requests().OfUser(kManager).ForAnything()},
      {800, "kube-scheduler", "workload-high", "ByNamespace",
       Requests().OfUser(kScheduler).ForAnything()},
      {900, "kube-system-service-accounts", "workload-high", "ByNamespace",
       Requests().OfSystemAccounts().ForAnything()},
      {9000, "service-accounts", "workload-low", "ByUser",
       Requests().OfGroup("system:serviceaccounts").ForAnything()},
      {9900, "global-default", "global-default", "ByUser", Requests().OfEveryone().ForAnything()},
      {10000, "catch-all", "catch-all", "ByUser", Requests().OfEveryone().ForAnything()},
  };
}

apf::FlowSchema MakeSchema(const SchemaRow& row) {
  apf::FlowSchema schema;
  apf::FlowSchemaSpec& spec = *schema.mutable_spec();
  spec.mutable_priority_level_configuration()->set_name(row.level);
  spec.set_matching_precedence(row.precedence);
  if (row.distinguisher != nullptr)
    spec.mutable_distinguisher_method()->set_type(row.distinguisher);
  *spec.add_rules() = row.requests.rule();
  return schema;
}

}  // namespace

const std::map<std::string, apf::FlowSchema>& DefaultSchemas() {
  static const auto* const kSchemas = [] {
    auto* schemas = new std::map<std::string, apf::FlowSchema>();
    for (const SchemaRow& row : SchemaRows()) {
      const Object schema = AsDefault(MakeSchema(row), row.name);
      (*schemas)[row.name] =
          MarkDangling(schema, /*dangling=*/false, absl::UnixEpoch())->As<apf::FlowSchema>();
    }
    return schemas;
  }();
  return *kSchemas;
}

const std::map<std::string, apf::PriorityLevelConfiguration>& DefaultLevels() {
  static const auto* const kLevels = [] {
    auto* levels = new std::map<std::string, apf::PriorityLevelConfiguration>();
    for (const LevelRow& row : kLevelRows) {
      (*levels)[row.name] =
          AsDefault(MakeLevel(row), row.name).As<apf::PriorityLevelConfiguration>();
    }
    return levels;
  }();
  return *kLevels;
}

}  // namespace keelson::resources::flow
