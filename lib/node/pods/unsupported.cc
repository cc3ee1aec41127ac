// SPDX-License-Identifier: Apache-2.0
#include "node/pods/unsupported.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/strings.h"
#include "google/protobuf/unknown_field_set.h"
#include "keelson/meta/field_error.h"
#include "node/host_ports.h"
#include "node/volumes/volume.h"

namespace keelson::node {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::UnknownField;

struct AllowedFields {
  std::string_view message;
  // Between spaces. "name=value" allows only that value. A message that has no row of its own is
  // allowed whole.
  std::string_view fields;
};

constexpr AllowedFields kAllowed[] = {
    {"PodSpec",
     " volumes initContainers containers restartPolicy terminationGracePeriodSeconds"
     " activeDeadlineSeconds dnsPolicy dnsConfig hostNetwork hostPID hostIPC shareProcessNamespace"
     " securityContext hostname subdomain readinessGates enableServiceLinks os hostUsers=true"
     " setHostnameAsFQDN=false"
     // These come later, and are refused one by one in the status.
     " ephemeralContainers"
     // These are for admission and the scheduler.
     " nodeName nodeSelector affinity tolerations schedulerName priorityClassName priority"
     " preemptionPolicy topologySpreadConstraints overhead serviceAccountName serviceAccount"
     " automountServiceAccountToken "},
    {"PodOS", " name=linux "},
    {"PodSecurityContext",
     " runAsUser runAsGroup runAsNonRoot supplementalGroups supplementalGroupsPolicy=Merge"
     " seccompProfile "},
    {"Container",
     " name image imagePullPolicy command args workingDir ports env envFrom resources resizePolicy"
     " restartPolicy=Always volumeMounts securityContext terminationMessagePath"
     " terminationMessagePolicy stdin stdinOnce tty startupProbe readinessProbe livenessProbe "},
    {"Probe",
     " handler initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold"
     " terminationGracePeriodSeconds "},
    {"ProbeHandler", " exec httpGet tcpSocket grpc "},
    {"EnvVar", " name value valueFrom "},
    {"EnvVarSource", " fieldRef resourceFieldRef configMapKeyRef secretKeyRef "},
    {"ResourceRequirements", " limits requests "},
    {"VolumeMount",
     " name mountPath readOnly subPath subPathExpr mountPropagation=None "
     "recursiveReadOnly=Disabled "},
    {"SecurityContext",
     " runAsUser runAsGroup runAsNonRoot capabilities privileged readOnlyRootFilesystem"
     " allowPrivilegeEscalation procMount=Default seccompProfile "},
    {"SeccompProfile", " type=RuntimeDefault type=Unconfined "},
};

// Nothing for a field that is neither one string nor one flag.
std::optional<std::string> PlainValue(const Message& message, const FieldDescriptor& field) {
  if (field.is_repeated()) return std::nullopt;
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return message.GetReflection()->GetString(message, &field);
  }
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_BOOL) return std::nullopt;
  return message.GetReflection()->GetBool(message, &field) ? "true" : "false";
}

// A newer server sends its new strings even when they are empty.
bool IsBlank(const UnknownField& field) {
  return field.type() == UnknownField::TYPE_LENGTH_DELIMITED && field.length_delimited().empty();
}

void CheckAllowed(const Message& message, const FieldPath& path, std::vector<std::string>& found) {
  const auto* row =
      std::ranges::find(kAllowed, message.GetDescriptor()->name(), &AllowedFields::message);
  if (row == std::end(kAllowed)) return;
  const auto allows = [row](std::string_view word) {
    return row->fields.find(Cat(" ", word, " ")) != std::string_view::npos;
  };
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const std::string_view name = field->json_name();
    const std::optional<std::string> value = PlainValue(message, *field);
    if (value && (value->empty() || allows(Cat(name, "=", *value)))) continue;
    if (!allows(name)) {
      found.push_back((path / name).ToString());
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      CheckAllowed(reflection.GetMessage(message, field), path / name, found);
    } else if (field->message_type() != nullptr && !field->is_map()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        CheckAllowed(reflection.GetRepeatedMessage(message, field, i), path / name / i, found);
      }
    }
  }
  const auto& unknown = reflection.GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    if (IsBlank(unknown.field(i))) continue;
    found.push_back(Cat(path.view(), ".#", unknown.field(i).number()));
  }
}

template <typename SecurityContext>
void CheckSeccomp(const SecurityContext& security, const RuntimeInfo& runtime,
                  const FieldPath& path, std::vector<std::string>& found) {
  if (!runtime.seccomp && security.seccomp_profile().type() == "RuntimeDefault") {
    found.push_back((path / "securityContext" / "seccompProfile").ToString());
  }
}

void CheckContainerNeeds(const Container& container, const RuntimeInfo& runtime,
                         const FieldPath& path, std::vector<std::string>& found) {
  const auto is_compute = [](const std::string& name) { return name == "cpu" || name == "memory"; };
  const std::ptrdiff_t earlier = std::ssize(found);
  for (const auto& [name, amount] : container.resources().limits()) {
    if (is_compute(name) && runtime.resource_limits) continue;
    found.push_back((path / "resources" / "limits").Key(name).ToString());
  }
  for (const auto& [name, amount] : container.resources().requests()) {
    if (is_compute(name) || name == "ephemeral-storage") continue;
    found.push_back((path / "resources" / "requests").Key(name).ToString());
  }
  std::sort(found.begin() + earlier, found.end());  // A map's order differs each time.
  if (container.security_context().privileged() && !runtime.privileged) {
    found.push_back((path / "securityContext" / "privileged").ToString());
  }
  CheckSeccomp(container.security_context(), runtime, path, found);
  if (runtime.probes) return;
  if (container.has_startup_probe()) found.push_back((path / "startupProbe").ToString());
  if (container.has_readiness_probe()) found.push_back((path / "readinessProbe").ToString());
  if (container.has_liveness_probe()) found.push_back((path / "livenessProbe").ToString());
}

bool HasSubPaths(const PodSpec& spec, const std::string& name, const VolumePlugins& plugins) {
  for (const core::v1::Volume& volume : spec.volumes()) {
    if (volume.name() != name) continue;
    const VolumePlugin* plugin = PluginFor(plugins, volume);
    return plugin != nullptr && plugin->HasSubPaths();
  }
  return false;
}

void CheckSubPaths(const PodSpec& spec, const Container& container, const VolumePlugins& plugins,
                   const FieldPath& path, std::vector<std::string>& found) {
  for (int i = 0; i < container.volume_mounts_size(); ++i) {
    const core::v1::VolumeMount& mount = container.volume_mounts(i);
    if (mount.sub_path().empty() && mount.sub_path_expr().empty()) continue;
    if (HasSubPaths(spec, mount.name(), plugins)) continue;
    const char* const field = mount.sub_path().empty() ? "subPathExpr" : "subPath";
    found.push_back((path / "volumeMounts" / i / field).ToString());
  }
}

}  // namespace

std::vector<std::string> UnsupportedFields(const PodSpec& spec, const RuntimeInfo& runtime,
                                           const VolumePlugins& volumes) {
  std::vector<std::string> found;
  const FieldPath path("spec");
  CheckAllowed(spec, path, found);
  CheckSeccomp(spec.security_context(), runtime, path, found);
  for (int i = 0; i < spec.init_containers_size(); ++i) {
    CheckContainerNeeds(spec.init_containers(i), runtime, path / "initContainers" / i, found);
    CheckSubPaths(spec, spec.init_containers(i), volumes, path / "initContainers" / i, found);
  }
  for (int i = 0; i < spec.containers_size(); ++i) {
    CheckContainerNeeds(spec.containers(i), runtime, path / "containers" / i, found);
    CheckSubPaths(spec, spec.containers(i), volumes, path / "containers" / i, found);
    if (spec.containers(i).restart_policy() == "Always") {
      found.push_back((path / "containers" / i / "restartPolicy").ToString());
    }
  }
  for (int i = 0; i < spec.volumes_size(); ++i) {
    if (PluginFor(volumes, spec.volumes(i)) != nullptr) continue;
    found.push_back((path / "volumes" / i).ToString());
  }
  if (!spec.host_network()) {
    if (!runtime.pod_network) found.emplace_back("a pod network (set spec.hostNetwork)");
    if (!runtime.host_ports && !PortMappingsOf(spec).empty()) found.emplace_back("a hostPort");
  }
  std::ranges::sort(found);  // Maps have no order, and the message must not change.
  return found;
}

}  // namespace keelson::node
