// SPDX-License-Identifier: Apache-2.0
#include "resources/core/pod/volume_sources.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "re2/re2.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

bool IsHostPortList(const std::string& text) {
  static const auto* const kPair = new RE2(R"((?:[^:\[\]]*|\[[^\[\]]*\]):[^:\[\]]*)");
  for (const absl::string_view pair : absl::StrSplit(text, ',')) {
    if (!RE2::FullMatch({pair.data(), pair.size()}, *kPair)) return false;
  }
  return true;
}

template <typename Source>
void RequireNamedSecret(const Source& source, const Field& field) {
  if (source.has_secret_ref()) (field / "secretRef" / "name").Present(source.secret_ref().name());
}

}  // namespace

NameProblems CheckIscsiNodeName(std::string_view name) {
  static const auto* const kName = new RE2(
      R"((?:iqn.*)?iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})");
  NameProblems problems;
  if (!RE2::FullMatch({name.data(), name.size()}, *kName)) {
    problems.Add(IsAnyOf(name.substr(0, 3), {"iqn", "eui", "naa"})
                     ? "must be valid format"
                     : "must be valid format starting with iqn, eui, or naa");
  }
  return problems;
}

bool HasBacksteps(std::string_view path) {
  return path == ".." || path.starts_with("../") || path.ends_with("/..") ||
         path.find("/../") != std::string_view::npos;
}

void ValidateNoBacksteps(std::string_view path, const Field& field) {
  if (HasBacksteps(path)) field.Invalid(path, "must not contain '..'");
}

void ValidateDescendingPath(std::string_view path, const Field& field) {
  if (path.starts_with('/')) field.Invalid(path, "must be a relative path");
  ValidateNoBacksteps(path, field);
}

void ValidateVolumeFilePath(std::string_view path, const Field& field) {
  field.Present(path);
  ValidateDescendingPath(path, field);
  if (path.starts_with("..") && !path.starts_with("../")) {
    field.Invalid(path, "must not start with '..'");
  }
}

void ValidateAwsDisk(const core::v1::AWSElasticBlockStoreVolumeSource& source, const Field& field) {
  (field / "volumeID").Present(source.volume_id());
  if (source.partition() != 0) (field / "partition").Between(source.partition(), 1, 255);
}

void ValidateAzureDisk(const core::v1::AzureDiskVolumeSource& source, const Field& field) {
  (field / "diskName").Present(source.disk_name());
  (field / "diskURI").Present(source.disk_uri());
  (field / "cachingMode").OneOf(source.caching_mode(), {"None", "ReadOnly", "ReadWrite"});
  (field / "kind").OneOf(source.kind(), {"Dedicated", "Managed", "Shared"});
  const std::string_view form =
      source.kind() == "Managed"
          ? "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/"
            "{disk-id}"
          : "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd";
  if (!source.disk_uri().starts_with(form.substr(0, form.find('{')))) {
    (field / "diskURI").NotSupported(source.disk_uri(), {form});
  }
}

void ValidateAzureFile(const core::v1::AzureFileVolumeSource& source, const Field& field) {
  (field / "secretName").Present(source.secret_name());
  (field / "shareName").Present(source.share_name());
}

void ValidateCinder(const core::v1::CinderVolumeSource& source, const Field& field) {
  (field / "volumeID").Present(source.volume_id());
  RequireNamedSecret(source, field);
}

void ValidateFibreChannel(const core::v1::FCVolumeSource& source, const Field& field) {
  const Field targets = field / "targetWWNs";
  if (source.target_wwns().empty()) {
    if (source.wwids().empty()) {
      targets.Required("must specify either targetWWNs or wwids, but not both");
    }
    return;
  }
  if (!source.wwids().empty()) {
    targets.Invalid(ShownValue(source.target_wwns()),
                    "targetWWNs and wwids can not be specified simultaneously");
  }
  if (!source.has_lun()) (field / "lun").Required("lun is required if targetWWNs is specified");
  (field / "lun").Between(source.lun(), 0, 255);
}

void ValidateFlexOptions(const StringMap& options, const Field& field) {
  for (const auto& option : options) {
    const std::string& key = option.first;
    const std::string domain = absl::AsciiStrToLower(Cat(".", key.substr(0, key.find('/'))));
    if (domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io")) {
      field.Key(key).Invalid(key, "kubernetes.io and k8s.io namespaces are reserved");
    }
  }
}

void ValidateFlex(const core::v1::FlexVolumeSource& source, const Field& field) {
  (field / "driver").Present(source.driver());
  ValidateFlexOptions(source.options(), field / "options");
}

void ValidateFlocker(const core::v1::FlockerVolumeSource& source, const Field& field) {
  const std::string& name = source.dataset_name();
  if (name.empty() && source.dataset_uuid().empty()) {
    field.Required("one of datasetName and datasetUUID is required");
  } else if (!name.empty() && !source.dataset_uuid().empty()) {
    field.Invalid("resource", "datasetName and datasetUUID can not be specified simultaneously");
  }
  if (name.find('/') != std::string::npos)
    (field / "datasetName").Invalid(name, "must not contain '/'");
}

void ValidateGceDisk(const core::v1::GCEPersistentDiskVolumeSource& source, const Field& field) {
  (field / "pdName").Present(source.pd_name());
  if (source.partition() != 0) (field / "partition").Between(source.partition(), 1, 255);
}

void ValidateGitRepo(const core::v1::GitRepoVolumeSource& source, const Field& field) {
  (field / "repository").Present(source.repository());
  ValidateDescendingPath(source.directory(), field / "directory");
}

void ValidateGlusterfs(const core::v1::GlusterfsVolumeSource& source, const Field& field) {
  (field / "endpoints").Present(source.endpoints());
  (field / "path").Present(source.path());
}

void ValidateHostPath(const core::v1::HostPathVolumeSource& source, const Field& field) {
  if (!(field / "path").Present(source.path())) return;
  ValidateNoBacksteps(source.path(), field / "path");
  (field / "type")
      .OneOf(source.type(), {"", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate",
                             "File", "FileOrCreate", "Socket"});
}

void ValidateInlineCsi(const core::v1::CSIVolumeSource& source, const Field& field) {
  const Field driver = field / "driver";
  driver.Present(source.driver());
  driver.MaxLength(source.driver(), 63);
  driver.Name(absl::AsciiStrToLower(source.driver()), CheckDnsSubdomain);
  if (!source.has_node_publish_secret_ref()) return;
  const std::string& secret = source.node_publish_secret_ref().name();
  if ((field / "nodePublishSecretRef" / "name").Present(secret)) {
    (field / "name").Name(secret, CheckDnsSubdomain);
  }
}

void ValidateIscsi(const core::v1::ISCSIVolumeSource& source, const Field& field) {
  (field / "targetPortal").Present(source.target_portal());
  if ((field / "iqn").Present(source.iqn())) (field / "iqn").Name(source.iqn(), CheckIscsiNodeName);
  (field / "lun").Between(source.lun(), 0, 255);
  if ((source.chap_auth_discovery() || source.chap_auth_session()) && !source.has_secret_ref()) {
    (field / "secretRef").Required();
  }
  if (source.has_initiator_name()) {
    (field / "initiatorname").Name(source.initiator_name(), CheckIscsiNodeName);
  }
}

void ValidateNfs(const core::v1::NFSVolumeSource& source, const Field& field) {
  (field / "server").Present(source.server());
  (field / "path").Present(source.path());
  if (!source.path().starts_with('/'))
    (field / "path").Invalid(source.path(), "must be an absolute path");
}

void ValidatePhoton(const core::v1::PhotonPersistentDiskVolumeSource& source, const Field& field) {
  (field / "pdID").Present(source.pd_id());
}

void ValidatePortworx(const core::v1::PortworxVolumeSource& source, const Field& field) {
  (field / "volumeID").Present(source.volume_id());
}

void ValidateQuobyte(const core::v1::QuobyteVolumeSource& source, const Field& field) {
  (field / "volume").Present(source.volume());
  if (!(field / "registry")
           .Present(source.registry(),
                    "must be a host:port pair or multiple pairs separated by commas"))
    return;
  if (source.tenant().size() > 64) {
    (field / "tenant").Required("must be a UUID and may not exceed a length of 64 characters");
  } else if (!IsHostPortList(source.registry())) {
    (field / "registry")
        .Invalid(source.registry(),
                 "must be a host:port pair or multiple pairs separated by commas");
  }
}

void ValidateRbd(const core::v1::RBDVolumeSource& source, const Field& field) {
  if (source.monitors().empty()) (field / "monitors").Required();
  (field / "image").Present(source.image());
}

void ValidateScaleIo(const core::v1::ScaleIOVolumeSource& source, const Field& field) {
  (field / "gateway").Present(source.gateway());
  (field / "system").Present(source.system());
  (field / "volumeName").Present(source.volume_name());
}

void ValidateStorageOs(const core::v1::StorageOSVolumeSource& source, const Field& field) {
  const Field name = field / "volumeName";
  if (name.Present(source.volume_name())) name.Name(source.volume_name(), CheckDnsLabel);
  if (!source.volume_namespace().empty()) {
    (field / "volumeNamespace").Name(source.volume_namespace(), CheckDnsLabel);
  }
  RequireNamedSecret(source, field);
}

void ValidateVsphere(const core::v1::VsphereVirtualDiskVolumeSource& source, const Field& field) {
  (field / "volumePath").Present(source.volume_path());
}

}  // namespace keelson::resources
