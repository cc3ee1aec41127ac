// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/names.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/core/volumes/volume_spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

template <typename Reference>
void RequireSecretAddress(const Reference& secret, const Field& field) {
  (field / "name").Present(secret.name());
  (field / "namespace").Present(secret.namespace_());
}

void ValidatePersistentGlusterfs(const core::v1::GlusterfsPersistentVolumeSource& source,
                                 const Field& field) {
  (field / "endpoints").Present(source.endpoints());
  (field / "path").Present(source.path());
  if (source.has_endpoints_namespace()) {
    (field / "endpointsNamespace").Name(source.endpoints_namespace(), CheckDnsLabel);
  }
}

void ValidatePersistentRbd(const core::v1::RBDPersistentVolumeSource& source, const Field& field) {
  if (source.monitors().empty()) (field / "monitors").Required();
  (field / "image").Present(source.image());
}

void ValidatePersistentCeph(const core::v1::CephFSPersistentVolumeSource& source,
                            const Field& field) {
  if (source.monitors().empty()) (field / "monitors").Required();
}

void ValidatePersistentIscsi(const core::v1::ISCSIPersistentVolumeSource& source,
                             const Field& field) {
  (field / "targetPortal").Present(source.target_portal());
  if ((field / "iqn").Present(source.iqn())) (field / "iqn").Name(source.iqn(), CheckIscsiNodeName);
  (field / "lun").Between(source.lun(), 0, 255);
  if (source.has_secret_ref()) {
    (field / "secretRef" / "name").Present(source.secret_ref().name());
  } else if (source.chap_auth_discovery() || source.chap_auth_session()) {
    (field / "secretRef").Required();
  }
  if (source.has_initiator_name()) {
    (field / "initiatorname").Name(source.initiator_name(), CheckIscsiNodeName);
  }
}

void ValidatePersistentCinder(const core::v1::CinderPersistentVolumeSource& source,
                              const Field& field) {
  (field / "volumeID").Present(source.volume_id());
  if (source.has_secret_ref()) RequireSecretAddress(source.secret_ref(), field / "secretRef");
}

void ValidatePersistentFlex(const core::v1::FlexPersistentVolumeSource& source,
                            const Field& field) {
  (field / "driver").Present(source.driver());
  ValidateFlexOptions(source.options(), field / "options");
}

void ValidatePersistentAzureFile(const core::v1::AzureFilePersistentVolumeSource& source,
                                 const Field& field) {
  (field / "secretName").Present(source.secret_name());
  (field / "shareName").Present(source.share_name());
  if (source.has_secret_namespace()) (field / "secretNamespace").Present(source.secret_namespace());
}

void ValidatePersistentScaleIo(const core::v1::ScaleIOPersistentVolumeSource& source,
                               const Field& field) {
  (field / "gateway").Present(source.gateway());
  (field / "system").Present(source.system());
  (field / "volumeName").Present(source.volume_name());
}

void ValidatePersistentLocal(const core::v1::LocalVolumeSource& source, const Field& field) {
  (field / "path").Present(source.path());
  ValidateNoBacksteps(source.path(), field / "path");
}

void ValidatePersistentStorageOs(const core::v1::StorageOSPersistentVolumeSource& source,
                                 const Field& field) {
  const Field name = field / "volumeName";
  if (name.Present(source.volume_name())) name.Name(source.volume_name(), CheckDnsLabel);
  if (!source.volume_namespace().empty()) {
    (field / "volumeNamespace").Name(source.volume_namespace(), CheckDnsLabel);
  }
  if (source.has_secret_ref()) RequireSecretAddress(source.secret_ref(), field / "secretRef");
}

void ValidatePersistentCsi(const core::v1::CSIPersistentVolumeSource& source, const Field& field) {
  rules::ValidateCsiDriverName(source.driver(), field / "driver");
  (field / "volumeHandle").Present(source.volume_handle());
  const auto secret = [&](const char* key, bool present, const core::v1::SecretReference& ref) {
    if (!present) return;
    const Field name = field / key / "name";
    const Field space = field / key / "namespace";
    if (name.Present(ref.name())) name.Name(ref.name(), CheckDnsSubdomain);
    if (space.Present(ref.namespace_())) space.Name(ref.namespace_(), CheckDnsLabel);
  };
  secret("controllerPublishSecretRef", source.has_controller_publish_secret_ref(),
         source.controller_publish_secret_ref());
  secret("controllerExpandSecretRef", source.has_controller_expand_secret_ref(),
         source.controller_expand_secret_ref());
  secret("nodePublishSecretRef", source.has_node_publish_secret_ref(),
         source.node_publish_secret_ref());
  secret("nodeExpandSecretRef", source.has_node_expand_secret_ref(),
         source.node_expand_secret_ref());
}

}  // namespace

void ValidatePersistentSource(const core::v1::PersistentVolumeSource& source,
                              std::string_view volume_name, bool has_affinity, const Field& spec) {
  bool found = false;
  // Kubernetes names two of the sources otherwise when they are one too many.
  const auto one = [&](const char* name, bool present, const auto& driver, auto rule,
                       const char* surplus_name = nullptr) {
    if (!present) return;
    if (std::exchange(found, true)) {
      (spec / (surplus_name ? surplus_name : name))
          .Forbidden("may not specify more than 1 volume type");
    } else {
      rule(driver, spec / name);
    }
  };
  one("hostPath", source.has_host_path(), source.host_path(), ValidateHostPath);
  one("persistentDisk", source.has_gce_persistent_disk(), source.gce_persistent_disk(),
      ValidateGceDisk, "gcePersistentDisk");
  one("awsElasticBlockStore", source.has_aws_elastic_block_store(),
      source.aws_elastic_block_store(), ValidateAwsDisk);
  one("glusterfs", source.has_glusterfs(), source.glusterfs(), ValidatePersistentGlusterfs);
  one("flocker", source.has_flocker(), source.flocker(), ValidateFlocker);
  one("nfs", source.has_nfs(), source.nfs(), ValidateNfs);
  one("rbd", source.has_rbd(), source.rbd(), ValidatePersistentRbd);
  one("quobyte", source.has_quobyte(), source.quobyte(), ValidateQuobyte);
  one("cephfs", source.has_cephfs(), source.cephfs(), ValidatePersistentCeph, "cephFS");
  one("iscsi", source.has_iscsi(), source.iscsi(), ValidatePersistentIscsi);
  one("cinder", source.has_cinder(), source.cinder(), ValidatePersistentCinder);
  one("fc", source.has_fc(), source.fc(), ValidateFibreChannel);
  // Kubernetes lets this one stand beside any of those above.
  if (source.has_flex_volume()) found = false;
  one("flexVolume", source.has_flex_volume(), source.flex_volume(), ValidatePersistentFlex);
  one("azureFile", source.has_azure_file(), source.azure_file(), ValidatePersistentAzureFile);
  one("vsphereVolume", source.has_vsphere_volume(), source.vsphere_volume(), ValidateVsphere);
  one("photonPersistentDisk", source.has_photon_persistent_disk(), source.photon_persistent_disk(),
      ValidatePhoton);
  one("portworxVolume", source.has_portworx_volume(), source.portworx_volume(), ValidatePortworx);
  one("azureDisk", source.has_azure_disk(), source.azure_disk(), ValidateAzureDisk);
  one("scaleIO", source.has_scale_io(), source.scale_io(), ValidatePersistentScaleIo);
  if (source.has_local() && !found && !has_affinity) {
    (spec / "nodeAffinity").Required("Local volume requires node affinity");
  }
  one("local", source.has_local(), source.local(), ValidatePersistentLocal);
  one("storageos", source.has_storageos(), source.storageos(), ValidatePersistentStorageOs);
  one("csi", source.has_csi(), source.csi(), ValidatePersistentCsi);
  if (!found) spec.Required("must specify a volume type");

  const std::string& portal = source.iscsi().target_portal();
  if (source.iscsi().has_initiator_name() && volume_name.size() + 1 + portal.size() > 64) {
    (spec / "iscsi" / "targetportal")
        .Invalid(portal,
                 "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters");
  }
}

}  // namespace keelson::resources
