// SPDX-License-Identifier: Apache-2.0
//
// A pod's volumes, and the sources whose files Kubernetes writes itself.
#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/name_set.h"
#include "keelson/rules/token_lifetime.h"
#include "keelson/runtime/encoding.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/core/volumes/claim_spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void ValidateFileMode(std::int32_t mode, const Field& field) {
  if (mode < 0 || mode > 0777) {
    field.Invalid(mode, "must be a number between 0 and 0777 (octal), both inclusive");
  }
}

void ValidateKeyToPath(const core::v1::KeyToPath& item, const Field& field) {
  (field / "key").Present(item.key());
  ValidateVolumeFilePath(item.path(), field / "path");
  ValidateFileMode(item.mode(), field / "mode");
}

// Kubernetes names the source in these errors, and not the item.
void ValidateDownwardFile(const core::v1::DownwardAPIVolumeFile& file, const Field& field) {
  ValidateVolumeFilePath(file.path(), field / "path");
  ValidateFileMode(file.mode(), field / "mode");
  if (file.has_field_ref()) {
    ValidateFieldRef(file.field_ref(), Exposure::kFile, field / "fieldRef");
    if (file.has_resource_field_ref()) {
      field.Invalid("resource",
                    "fieldRef and resourceFieldRef can not be specified simultaneously");
    }
  } else if (file.has_resource_field_ref()) {
    ValidateResourceRef(file.resource_field_ref(), Exposure::kFile, field / "resourceFieldRef");
  } else {
    field.Required("one of fieldRef and resourceFieldRef is required");
  }
}

void ValidateSecretVolume(const core::v1::SecretVolumeSource& source, const Field& field) {
  (field / "secretName").Present(source.secret_name());
  ValidateFileMode(source.default_mode(), field / "defaultMode");
  (field / "items").Each(source.items(), ValidateKeyToPath);
}

void ValidateConfigMapVolume(const core::v1::ConfigMapVolumeSource& source, const Field& field) {
  (field / "name").Present(source.local_object_reference().name());
  ValidateFileMode(source.default_mode(), field / "defaultMode");
  (field / "items").Each(source.items(), ValidateKeyToPath);
}

void ValidateDownwardVolume(const core::v1::DownwardAPIVolumeSource& source, const Field& field) {
  ValidateFileMode(source.default_mode(), field / "defaultMode");
  for (const auto& file : source.items()) ValidateDownwardFile(file, field);
}

void ValidateProjectedVolume(const core::v1::ProjectedVolumeSource& volume, bool any_token_paths,
                             const Field& field) {
  ValidateFileMode(volume.default_mode(), field / "defaultMode");
  rules::NameSet paths;
  const auto claim_paths = [&](const auto& items) {
    for (const auto& item : items) {
      if (item.path().empty() || paths.Insert(item.path())) continue;
      field.Invalid(item.path(), "conflicting duplicate paths");
    }
  };
  const auto validate_keys = [&](const auto& source, const Field& at) {
    (at / "name").Present(source.local_object_reference().name());
    (at / "items").Each(source.items(), ValidateKeyToPath);
    claim_paths(source.items());
  };
  (field / "sources").Each(volume.sources(), [&](const auto& source, const Field& at) {
    if (source.has_secret()) validate_keys(source.secret(), at / "secret");
    if (source.has_config_map()) validate_keys(source.config_map(), at / "configMap");
    for (const auto& file : source.downward_api().items()) {
      ValidateDownwardFile(file, at / "downwardAPI");
    }
    claim_paths(source.downward_api().items());
    if (source.has_service_account_token()) {
      const auto& token = source.service_account_token();
      rules::ValidateTokenLifetime(token.expiration_seconds(),
                                   at / "serviceAccountToken" / "expirationSeconds");
      if (!any_token_paths || token.path().empty())
        ValidateVolumeFilePath(token.path(), field / "path");
    }
    if (source.has_cluster_trust_bundle()) {
      ValidateTrustBundle(source.cluster_trust_bundle(), at / "clusterTrustBundle");
    }
    if (rules::CountSet({source.has_secret(), source.has_config_map(), source.has_downward_api(),
                         source.has_service_account_token(), source.has_cluster_trust_bundle(),
                         source.has_pod_certificate()}) > 1) {
      at.Forbidden("may not specify more than 1 volume type per source");
    }
  });
}

void ValidateEmptyDir(const core::v1::EmptyDirVolumeSource& source, const Field& field) {
  if (source.has_size_limit() && AmountOf(source.size_limit()).sign() < 0) {
    (field / "sizeLimit").Forbidden("SizeLimit field must be a valid resource quantity");
  }
}

void ValidateClaimVolume(const core::v1::PersistentVolumeClaimVolumeSource& source,
                         const Field& field) {
  (field / "claimName").Present(source.claim_name());
}

void ValidateEphemeralVolume(const core::v1::EphemeralVolumeSource& source, const Field& parent) {
  const Field field = parent / "volumeClaimTemplate";
  if (!source.has_volume_claim_template()) return field.Required();
  const meta::v1::ObjectMeta& metadata = source.volume_claim_template().metadata();
  (field / "metadata" / "labels").Labels(metadata.labels());
  ValidateAnnotations(metadata.annotations(), field.path() / "metadata" / "annotations",
                      field.errors());
  const Value members = ToValue(metadata);
  for (const auto& [name, value] : members.as_map()) {
    if (value.is_null() || IsAnyOf(name, {"labels", "annotations"})) continue;
    (field / "metadata" / name).Forbidden("cannot be set");
  }
  for (const auto& [name, number] :
       {std::pair<const char*, int>{"ownerReferences", ObjectMeta::kOwnerReferencesFieldNumber},
        {"finalizers", ObjectMeta::kFinalizersFieldNumber}}) {
    if (WasGivenEmpty(metadata, number)) (field / "metadata" / name).Forbidden("cannot be set");
  }
  ValidateClaimSpec(source.volume_claim_template().spec(), field / "spec");
}

void ValidateVolumeSource(const core::v1::VolumeSource& s, const PodExcuses& excuses,
                          const Field& field) {
  // The order decides which of several sources is blamed. Where two names are given, Kubernetes
  // spells the path of a surplus source differently from that of the errors inside it.
  rules::Choice one(field, "volume type");
  one.Option(s.has_empty_dir(), "emptyDir", s.empty_dir(), ValidateEmptyDir);
  one.Option(s.has_host_path(), "hostPath", s.host_path(), ValidateHostPath);
  one.Option(s.has_git_repo(), "gitRepo", s.git_repo(), ValidateGitRepo);
  if (one.Take(s.has_gce_persistent_disk(), "gcePersistentDisk")) {
    ValidateGceDisk(s.gce_persistent_disk(), field / "persistentDisk");
  }
  one.Option(s.has_aws_elastic_block_store(), "awsElasticBlockStore", s.aws_elastic_block_store(),
             ValidateAwsDisk);
  one.Option(s.has_secret(), "secret", s.secret(), ValidateSecretVolume);
  one.Option(s.has_nfs(), "nfs", s.nfs(), ValidateNfs);
  one.Option(s.has_iscsi(), "iscsi", s.iscsi(), ValidateIscsi);
  one.Option(s.has_glusterfs(), "glusterfs", s.glusterfs(), ValidateGlusterfs);
  one.Option(s.has_flocker(), "flocker", s.flocker(), ValidateFlocker);
  one.Option(s.has_persistent_volume_claim(), "persistentVolumeClaim", s.persistent_volume_claim(),
             ValidateClaimVolume);
  one.Option(s.has_rbd(), "rbd", s.rbd(), ValidateRbd);
  one.Option(s.has_cinder(), "cinder", s.cinder(), ValidateCinder);
  if (one.Take(s.has_cephfs(), "cephFS") && s.cephfs().monitors().empty()) {
    (field / "cephfs" / "monitors").Required();
  }
  one.Option(s.has_quobyte(), "quobyte", s.quobyte(), ValidateQuobyte);
  if (one.Take(s.has_downward_api(), "downwarAPI")) {
    ValidateDownwardVolume(s.downward_api(), field / "downwardAPI");
  }
  one.Option(s.has_fc(), "fc", s.fc(), ValidateFibreChannel);
  one.Option(s.has_flex_volume(), "flexVolume", s.flex_volume(), ValidateFlex);
  one.Option(s.has_config_map(), "configMap", s.config_map(), ValidateConfigMapVolume);
  one.Option(s.has_azure_file(), "azureFile", s.azure_file(), ValidateAzureFile);
  one.Option(s.has_vsphere_volume(), "vsphereVolume", s.vsphere_volume(), ValidateVsphere);
  one.Option(s.has_photon_persistent_disk(), "photonPersistentDisk", s.photon_persistent_disk(),
             ValidatePhoton);
  one.Option(s.has_portworx_volume(), "portworxVolume", s.portworx_volume(), ValidatePortworx);
  one.Option(s.has_azure_disk(), "azureDisk", s.azure_disk(), ValidateAzureDisk);
  one.Option(s.has_storageos(), "storageos", s.storageos(), ValidateStorageOs);
  if (one.Take(s.has_projected(), "projected")) {
    ValidateProjectedVolume(s.projected(), excuses.token_paths, field / "projected");
  }
  one.Option(s.has_scale_io(), "scaleIO", s.scale_io(), ValidateScaleIo);
  one.Option(s.has_csi(), "csi", s.csi(), ValidateInlineCsi);
  one.Option(s.has_ephemeral(), "ephemeral", s.ephemeral(), ValidateEphemeralVolume);
  one.Option(s.has_image(), "image", s.image(), ValidateImageVolume);
  one.Require();
}

// An ephemeral volume's claim is named after the pod and the volume.
void ValidateGeneratedClaims(const List<core::v1::Volume>& volumes, std::string_view pod_name,
                             const Field& field) {
  std::set<std::string> generated;
  field.Each(volumes, [&](const core::v1::Volume& volume, const Field& at) {
    if (!volume.volume_source().has_ephemeral() || volume.name().empty()) return;
    const std::string& claim = *generated.insert(Cat(pod_name, "-", volume.name())).first;
    for (const std::string_view problem : CheckDnsSubdomain(claim)) {
      (at / "name")
          .Invalid(volume.name(), Cat("PVC name ", Quote(Abbreviate(claim)), ": ", problem));
    }
  });
  if (generated.empty()) return;
  field.Each(volumes, [&](const core::v1::Volume& volume, const Field& at) {
    const std::string& claim = volume.volume_source().persistent_volume_claim().claim_name();
    if (!generated.contains(claim)) return;
    (at / "persistentVolumeClaim" / "claimName")
        .Invalid(claim, "must not reference a PVC that gets created for an ephemeral volume");
  });
}

}  // namespace

PodVolumes ValidatePodVolumes(const List<core::v1::Volume>& volumes, std::string_view pod_name,
                              const PodExcuses& excuses, const Field& field) {
  PodVolumes valid;
  field.Each(volumes, [&](const core::v1::Volume& volume, const Field& at) {
    const std::size_t errors_before = field.errors().size();
    const core::v1::VolumeSource& source = volume.volume_source();
    const Field name = at / "name";
    ValidateVolumeSource(source, excuses, at);
    if (name.Present(volume.name())) name.Name(volume.name(), CheckDnsLabel);
    if (valid.all.Contains(volume.name())) name.Duplicate(volume.name());
    if (source.iscsi().has_initiator_name() &&
        volume.name().size() + source.iscsi().target_portal().size() >= 64) {
      name.Invalid(volume.name(),
                   "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters "
                   "if iscsi.initiatorName is specified.");
    }
    if (field.errors().size() > errors_before) return;
    valid.all.Insert(volume.name());
    if (source.has_persistent_volume_claim() || source.has_ephemeral()) {
      valid.claims.Insert(volume.name());
    }
  });
  if (!pod_name.empty()) ValidateGeneratedClaims(volumes, pod_name, field);
  return valid;
}

}  // namespace keelson::resources
