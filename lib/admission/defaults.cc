// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/defaults.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_join.h"
#include "admission/policy/params.h"
#include "base/strings.h"
#include "keelson/admission/builtin.h"
#include "keelson/admission/certificates.h"
#include "keelson/admission/optional.h"
#include "keelson/admission/policy.h"
#include "keelson/admission/quota.h"
#include "keelson/admission/webhooks.h"
#include "keelson/base/status_macros.h"

namespace keelson::admission {
namespace {

using Resolver = std::shared_ptr<webhook::ServiceResolver>;

struct NamedPlugin {
  std::string_view name;
  Extension extension;      // Empty for one that keelson lacks.
  Extension when_disabled;  // The part that cannot be turned off, if any.
  bool on_by_default = true;
};

// Stands for a plugin that does nothing, always or while its feature gate is off.
absl::Status IdlePlugin(Assembly& /*assembly*/) { return absl::OkStatus(); }

// Every plugin of kube-apiserver, in its order.
std::vector<NamedPlugin> KubernetesPlugins(const DefaultPluginOptions& options,
                                           const Resolver& resolver) {
  return {
      {"AlwaysAdmit", IdlePlugin},
      {"NamespaceAutoProvision"},
      {"NamespaceLifecycle", NamespaceLifecycle()},
      {"NamespaceExists"},
      {"LimitPodHardAntiAffinityTopology"},
      {"LimitRanger", LimitRanger()},
      {.name = "ServiceAccount", .extension = ServiceAccount(), .on_by_default = false},
      {"NodeRestriction"},
      {"TaintNodesByCondition", TaintNodesByCondition()},
      {"AlwaysPullImages"},
      {"ImagePolicyWebhook"},
      {"PodSecurity", PodSecurity(options.pod_security)},
      {"PodNodeSelector"},
      {"Priority", Priority()},
      {"DefaultTolerationSeconds", DefaultTolerationSeconds()},
      {"PodTolerationRestriction"},
      {"EventRateLimit"},
      {"ExtendedResourceToleration"},
      {"DefaultStorageClass", DefaultStorageClass()},
      {"StorageObjectInUseProtection", StorageObjectInUseProtection()},
      {.name = "OwnerReferencesPermissionEnforcement",
       .extension = OwnerReferencesPermissionEnforcement(),
       .on_by_default = false},
      {"PersistentVolumeClaimResize", PersistentVolumeClaimResize()},
      {"RuntimeClass", RuntimeClass()},
      {"CertificateApproval", CertificateApproval()},
      {"CertificateSigning", CertificateSigning()},
      {"ClusterTrustBundleAttest", IdlePlugin},
      {"CertificateSubjectRestriction", CertificateSubjectRestriction()},
      {"DefaultIngressClass", DefaultIngressClass()},
      {"DenyServiceExternalIPs"},
      {"PodTopologyLabels", IdlePlugin},
      {"MutatingAdmissionPolicy", IdlePlugin},
      {"MutatingAdmissionWebhook", MutatingAdmissionWebhook(resolver)},
      {"ValidatingAdmissionPolicy", ValidatingAdmissionPolicy(), ParamAccessCheck()},
      {"ValidatingAdmissionWebhook", ValidatingAdmissionWebhook(resolver)},
      {"ResourceQuota", ResourceQuota()},
      {"AlwaysDeny"},
  };
}

absl::Status CheckPluginNames(const DefaultPluginOptions& options,
                              const std::vector<NamedPlugin>& plugins) {
  const auto refuse = [&plugins](std::string_view verb, const std::string& name) {
    std::vector<std::string> known;
    for (const NamedPlugin& plugin : plugins) {
      if (plugin.extension) known.emplace_back(plugin.name);
    }
    return absl::InvalidArgumentError(Cat("cannot ", verb, " the admission plugin ", Quote(name),
                                          "; the plugins are ", absl::StrJoin(known, ", ")));
  };
  for (const std::string& name : options.disabled) {
    if (std::ranges::count(plugins, name, &NamedPlugin::name) == 0) return refuse("disable", name);
  }
  for (const std::string& name : options.enabled) {
    const auto plugin = std::ranges::find(plugins, name, &NamedPlugin::name);
    if (plugin == plugins.end() || !plugin->extension) return refuse("enable", name);
    if (std::ranges::count(options.disabled, name) > 0) {
      return absl::InvalidArgumentError(
          Cat("the admission plugin ", Quote(name), " is both enabled and disabled"));
    }
  }
  return absl::OkStatus();
}

bool IsOn(const NamedPlugin& plugin, const DefaultPluginOptions& options) {
  if (std::ranges::count(options.enabled, plugin.name) > 0) return true;
  return plugin.on_by_default && !options.only_enabled &&
         std::ranges::count(options.disabled, plugin.name) == 0;
}

absl::Status AddDefaultPlugins(const DefaultPluginOptions& options, const Resolver& resolver,
                               Assembly& assembly) {
  const std::vector<NamedPlugin> plugins = KubernetesPlugins(options, resolver);
  KEELSON_RETURN_IF_ERROR(CheckPluginNames(options, plugins));
  auto& chain = assembly.api.admission;
  const auto others = std::ssize(chain);
  for (const NamedPlugin& plugin : plugins) {
    const Extension& extension = IsOn(plugin, options) ? plugin.extension : plugin.when_disabled;
    if (extension) KEELSON_RETURN_IF_ERROR(extension(assembly));
  }
  std::ranges::rotate(chain, chain.begin() + others);
  return absl::OkStatus();
}

}  // namespace

Extension DefaultPlugins(DefaultPluginOptions options, Resolver resolver) {
  return [kept = std::move(options), finder = std::move(resolver)](Assembly& assembly) {
    return AddDefaultPlugins(kept, finder, assembly);
  };
}

}  // namespace keelson::admission
