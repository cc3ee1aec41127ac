// SPDX-License-Identifier: Apache-2.0
//
// The rules of a pod's spec, seen through PodTemplate. The expectations are kube-apiserver's
// answers.
#include <string>
#include <string_view>
#include <vector>

#include "support/cluster.h"

namespace keelson {
namespace {

constexpr char kPodTemplates[] = "/api/v1/namespaces/default/podtemplates?dryRun=All";

struct SpecCase {
  std::string members;
  // The causes, without the common start of their paths, or "Warning".
  std::vector<std::string> outcome;
};

// `members` go between `before` and `after` in the template, and replace earlier ones of their
// name.
void CheckSpecCases(const std::string& before, const std::string& after, std::string_view prefix,
                    const std::vector<SpecCase>& cases) {
  const test::Cluster cluster;
  for (const SpecCase& one : cases) {
    INFO(one.members);
    std::string yaml = "{metadata: {name: a}, template: {";
    yaml.append(before).append(one.members).append(after).append("}}");
    const test::Answer answer = cluster.Post(kPodTemplates, yaml);
    std::vector<std::string> outcome = answer.Causes();
    CHECK(answer.code == (outcome.empty() ? 201 : 422));
    for (std::string& cause : outcome) {
      if (const auto at = cause.find(prefix); at != std::string::npos)
        cause.erase(at, prefix.size());
    }
    if (!answer.warnings.empty()) outcome.emplace_back("Warning");
    CHECK(outcome == one.outcome);
  }
}

TEST_CASE("a container is refused, warned of or accepted as in Kubernetes") {
  const std::vector<SpecCase> cases = {
      {R"(name: Bad_, image: '', imagePullPolicy: x, terminationMessagePolicy: x,
          restartPolicy: Always)",
       {"Invalid name", "NotSupported imagePullPolicy", "NotSupported terminationMessagePolicy",
        "Required image"}},
      {R"(restartPolicy: Never, restartPolicyRules: [{action: Restart}])", {}},
      {R"(lifecycle: {stopSignal: SIGHUP})", {}},
      {R"(ports: [{name: A, containerPort: 0}, {name: a, containerPort: 70000, hostPort: -1},
          {name: a, containerPort: 1, protocol: x}])",
       {"Duplicate ports[2].name", "Invalid ports[0].name", "Invalid ports[1].containerPort",
        "Invalid ports[1].hostPort", "NotSupported ports[2].protocol",
        "Required ports[0].containerPort"}},
      {R"(ports: [{containerPort: 1, hostPort: 5}, {containerPort: 2, hostPort: 5}])",
       {"Duplicate ports[1].hostPort"}},
      {R"(ports: [{containerPort: 1}, {containerPort: 1}])", {"Warning"}},
      {R"(ports: [{containerPort: 1, hostPort: 5}, {containerPort: 1, hostPort: 6}])", {}},
      {R"(ports: [{containerPort: 1, hostPort: 5}, {containerPort: 1, hostPort: 5, hostIP:
          1.2.3.4}])",
       {"Warning"}},
      {R"(ports: [{containerPort: 1, hostIP: 1.2.3.4}])", {"Warning"}},
      {R"(env: [{name: ''}, {name: a=b}, {name: 1 b, valueFrom: {}}, {name: a, value: x,
          valueFrom: {secretKeyRef: {key: a/b}}}])",
       {"Invalid env[1].name", "Invalid env[2].valueFrom", "Invalid env[3].valueFrom",
        "Invalid env[3].valueFrom.secretKeyRef.key", "Invalid env[3].valueFrom.secretKeyRef.name",
        "Required env[0].name"}},
      {R"(env: [{name: a, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}])",
       {"Invalid env[0].valueFrom"}},
      {R"(env: [{name: a, valueFrom: {fieldRef: {fieldPath: x}}}, {name: b, valueFrom:
          {fieldRef: {fieldPath: status.phase}}}])",
       {"Invalid env[0].valueFrom.fieldRef.fieldPath",
        "NotSupported env[1].valueFrom.fieldRef.fieldPath"}},
      {R"(env: [{name: a, valueFrom: {fieldRef: {fieldPath: "metadata.labels['-']"}}}, {name:
          b, valueFrom: {fieldRef: {fieldPath: "spec['a']"}}}])",
       {"Invalid env[0].valueFrom.fieldRef", "Invalid env[1].valueFrom.fieldRef.fieldPath"}},
      {R"(env: [{name: a, valueFrom: {fieldRef: {fieldPath: spec.host}}}])", {}},
      {R"(env: [{name: a, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1k}}},
          {name: b, valueFrom: {resourceFieldRef: {resource: x}}}])",
       {"Invalid env[0].valueFrom.resourceFieldRef.divisor",
        "NotSupported env[1].valueFrom.resourceFieldRef.resource"}},
      {R"(env: [{name: a}, {name: a}])", {"Warning"}},
      {R"(env: [{name: a}, {name: a, value: '$(a):b'}])", {}},
      {R"(envFrom: [{prefix: '='}, {configMapRef: {name: a-}}, {secretRef: {name: A}},
          {secretRef: {}}])",
       {"Invalid envFrom", "Invalid envFrom[0].prefix", "Invalid envFrom[2].secretRef.name",
        "Required envFrom[3].secretRef.name"}},
      {R"(volumeMounts: [{name: '', mountPath: ''}, {name: x, mountPath: /a, subPath: /a,
          subPathExpr: ../a}, {name: x, mountPath: /a}])",
       {"Invalid volumeMounts.subPath", "Invalid volumeMounts.subPathExpr",
        "Invalid volumeMounts[1].subPathExpr", "Invalid volumeMounts[2].mountPath",
        "NotFound volumeMounts[0].name", "NotFound volumeMounts[1].name",
        "NotFound volumeMounts[2].name", "Required volumeMounts[0].mountPath",
        "Required volumeMounts[0].name"}},
      {R"(volumeMounts: [{name: v, mountPath: /a, mountPropagation: Bidirectional,
          recursiveReadOnly: Enabled}])",
       {"Forbidden volumeMounts.mountPropagation", "Forbidden volumeMounts.recursiveReadOnly"}},
      {R"(volumeMounts: [{name: v, mountPath: /a}], volumeDevices: [{name: v, devicePath: /a},
          {name: x, devicePath: /..}, {}])",
       {"Invalid volumeDevices[0].devicePath", "Invalid volumeDevices[0].name",
        "Invalid volumeDevices[1].devicePath", "Invalid volumeMounts[0].mountPath",
        "Invalid volumeMounts[0].name", "NotFound volumeDevices[1].name",
        "NotFound volumeDevices[2].name", "Required volumeDevices[2].devicePath",
        "Required volumeDevices[2].name"}},
      {R"(livenessProbe: {successThreshold: 2, periodSeconds: -1,
          terminationGracePeriodSeconds: 0})",
       {"Invalid livenessProbe.periodSeconds", "Invalid livenessProbe.successThreshold",
        "Invalid livenessProbe.terminationGracePeriodSeconds", "Required livenessProbe"}},
      {R"(readinessProbe: {exec: {}, grpc: {port: 1}, terminationGracePeriodSeconds: 1},
          startupProbe: {grpc: {port: 0}})",
       {"Forbidden readinessProbe.grpc", "Invalid readinessProbe.terminationGracePeriodSeconds",
        "Invalid startupProbe.grpc.port", "Required readinessProbe.exec.command"}},
      {R"(livenessProbe: {httpGet: {port: A, scheme: x, httpHeaders: [{name: a b}]}},
          startupProbe: {tcpSocket: {}})",
       {"Invalid livenessProbe.httpGet.httpHeaders", "Invalid livenessProbe.httpGet.port",
        "Invalid startupProbe.tcpSocket.port", "NotSupported livenessProbe.httpGet.scheme"}},
      {R"(livenessProbe: {grpc: {port: 1}}, readinessProbe: {httpGet: {port: 1}}, lifecycle:
          {preStop: {sleep: {seconds: 0}}})",
       {}},
      {R"(lifecycle: {postStart: {}, preStop: {sleep: {seconds: 31}}})",
       {"Invalid lifecycle.preStop.sleep", "Required lifecycle.postStart"}},
      {R"(resizePolicy: [{resourceName: cpu}, {resourceName: cpu, restartPolicy: x}])",
       {"Duplicate resizePolicy[1]", "NotSupported resizePolicy", "Required resizePolicy"}},
      {R"(resources: {limits: {cpu: -1, x: 1, a.b/c: 500m, requests.a/b: 1}, requests: {cpu:
          1, a.b/d: 1}})",
       {"Invalid resources.limits[a.b/c]", "Invalid resources.limits[cpu]",
        "Invalid resources.limits[requests.a/b]", "Invalid resources.limits[x]",
        "Invalid resources.requests", "Required resources.limits"}},
      {R"(resources: {limits: {hugepages-2Mi: 3Mi}})",
       {"Forbidden resources", "Invalid resources.limits[hugepages-2Mi]"}},
      {R"(resources: {limits: {cpu: 100u, memory: 1500m}})", {"Warning"}},
      {R"(resources: {claims: [{name: ''}, {name: a}, {name: a}, {name: b, request: R}, {name:
          b}]})",
       {"Duplicate resources.claims[2]", "Duplicate resources.claims[4]",
        "Invalid resources.claims[3].request", "NotFound resources.claims[1]",
        "NotFound resources.claims[2]", "NotFound resources.claims[3]",
        "NotFound resources.claims[4]", "Required resources.claims[0]"}},
      {R"(securityContext: {runAsUser: -1, runAsGroup: 3000000000, procMount: Unmasked,
          privileged: true, allowPrivilegeEscalation: false})",
       {"Invalid securityContext", "Invalid securityContext.procMount",
        "Invalid securityContext.runAsGroup", "Invalid securityContext.runAsUser"}},
      {R"(securityContext: {seccompProfile: {type: x, localhostProfile: a}, appArmorProfile:
          {type: Localhost, localhostProfile: ' a'}})",
       {"Invalid securityContext.appArmorProfile.localhostProfile",
        "Invalid securityContext.seccompProfile.localhostProfile",
        "NotSupported securityContext.seccompProfile.type"}},
      {R"(securityContext: {seccompProfile: {type: Localhost}, appArmorProfile: {type: '',
          localhostProfile: a}})",
       {"Required securityContext.appArmorProfile.type",
        "Required securityContext.seccompProfile.localhostProfile"}},
  };
  CheckSpecCases("spec: {volumes: [{name: v}], containers: [{name: c, image: i, ", "}]}",
                 "template.spec.containers[0].", cases);
}

TEST_CASE("each volume source has its rules") {
  const std::vector<SpecCase> cases = {
      {R"(name: V, emptyDir: {sizeLimit: -1}, hostPath: {}, cephfs: {}, downwardAPI: {},
          gcePersistentDisk: {})",
       {"Forbidden cephFS", "Forbidden downwarAPI", "Forbidden emptyDir.sizeLimit",
        "Forbidden gcePersistentDisk", "Forbidden hostPath", "Invalid name"}},
      {R"(hostPath: {path: /a/.., type: x})",
       {"Invalid hostPath.path", "NotSupported hostPath.type"}},
      {R"(hostPath: {path: /a})", {}},
      {R"(gitRepo: {directory: /a})", {"Invalid gitRepo.directory", "Required gitRepo.repository"}},
      {R"(gcePersistentDisk: {partition: 256})",
       {"Invalid persistentDisk.partition", "Required persistentDisk.pdName"}},
      {R"(awsElasticBlockStore: {partition: -1})",
       {"Invalid awsElasticBlockStore.partition", "Required awsElasticBlockStore.volumeID"}},
      {R"(secret: {defaultMode: 512, items: [{mode: -1}, {key: a, path: ..a}]})",
       {"Invalid secret.defaultMode", "Invalid secret.items[0].mode",
        "Invalid secret.items[1].path", "Required secret.items[0].key",
        "Required secret.items[0].path", "Required secret.secretName"}},
      {R"(configMap: {items: [{key: a, path: /a}]})",
       {"Invalid configMap.items[0].path", "Required configMap.name"}},
      {R"(configMap: {name: a, items: [{key: a, path: a}, {key: a, path: a/b}]})", {"Warning"}},
      {R"(nfs: {})", {"Invalid nfs.path", "Required nfs.path", "Required nfs.server"}},
      {R"(iscsi: {iqn: x, lun: 256, chapAuthSession: true, initiatorName: x})",
       {"Invalid iscsi.initiatorname", "Invalid iscsi.iqn", "Invalid iscsi.lun",
        "Required iscsi.secretRef", "Required iscsi.targetPortal"}},
      {R"(iscsi: {targetPortal: a, iqn: 'iqn.2001-04.com.example:a'})", {}},
      {R"(glusterfs: {})", {"Required glusterfs.endpoints", "Required glusterfs.path"}},
      {R"(flocker: {datasetName: a/b, datasetUUID: a})",
       {"Invalid flocker", "Invalid flocker.datasetName"}},
      {R"(persistentVolumeClaim: {})", {"Required persistentVolumeClaim.claimName"}},
      {R"(rbd: {})", {"Required rbd.image", "Required rbd.monitors"}},
      {R"(rbd: {monitors: [a], image: a})", {"Warning"}},
      {R"(cinder: {secretRef: {}})",
       {"Required cinder.secretRef.name", "Required cinder.volumeID"}},
      {R"(cephfs: {})", {"Required cephfs.monitors"}},
      {R"(quobyte: {registry: a})", {"Invalid quobyte.registry", "Required quobyte.volume"}},
      {R"(downwardAPI: {items: [{}, {path: a, fieldRef: {fieldPath: spec.nodeName}}, {path: b,
          resourceFieldRef: {}}]})",
       {"NotSupported downwardAPI.fieldRef.fieldPath", "Required downwardAPI",
        "Required downwardAPI.path", "Required downwardAPI.resourceFieldRef.containerName"}},
      {R"(fc: {targetWWNs: [a], wwids: [a]})", {"Invalid fc.targetWWNs", "Required fc.lun"}},
      {R"(flexVolume: {options: {k8s.io/a: b}})",
       {"Invalid flexVolume.options[k8s.io/a]", "Required flexVolume.driver"}},
      {R"(azureFile: {})", {"Required azureFile.secretName", "Required azureFile.shareName"}},
      {R"(azureDisk: {cachingMode: x})",
       {"NotSupported azureDisk.cachingMode", "NotSupported azureDisk.diskURI",
        "Required azureDisk.diskName", "Required azureDisk.diskURI"}},
      {R"(azureDisk: {diskName: a, diskURI: 'https://a'})", {}},
      {R"(vsphereVolume: {})", {"Required vsphereVolume.volumePath"}},
      {R"(photonPersistentDisk: {})", {"Required photonPersistentDisk.pdID"}},
      {R"(portworxVolume: {})", {"Required portworxVolume.volumeID"}},
      {R"(storageos: {volumeNamespace: A, secretRef: {}})",
       {"Invalid storageos.volumeNamespace", "Required storageos.secretRef.name",
        "Required storageos.volumeName"}},
      {R"(scaleIO: {})",
       {"Required scaleIO.gateway", "Required scaleIO.system", "Required scaleIO.volumeName"}},
      {R"(csi: {driver: a_b, nodePublishSecretRef: {name: A}})",
       {"Invalid csi.driver", "Invalid csi.name"}},
      {R"(csi: {nodePublishSecretRef: {}})",
       {"Invalid csi.driver", "Required csi.driver", "Required csi.nodePublishSecretRef.name"}},
      {R"(ephemeral: {})", {"Required ephemeral.volumeClaimTemplate"}},
      {R"(ephemeral: {volumeClaimTemplate: {metadata: {name: a, labels: {'-': a}}, spec: {}}})",
       {"Forbidden ephemeral.volumeClaimTemplate.metadata.name",
        "Invalid ephemeral.volumeClaimTemplate.metadata.labels",
        "Required ephemeral.volumeClaimTemplate.spec.accessModes",
        "Required ephemeral.volumeClaimTemplate.spec.resources[storage]"}},
      {R"(ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources:
          {requests: {storage: 1500m}}}}})",
       {"Warning"}},
      {R"(projected: {sources: [{secret: {items: [{key: a, path: a}]}, configMap: {name: a,
          items: [{key: a, path: a}]}}]})",
       {"Forbidden projected.sources[0]", "Invalid projected",
        "Required projected.sources[0].secret.name"}},
      {R"(projected: {sources: [{serviceAccountToken: {expirationSeconds: 1}}, {downwardAPI:
          {items: [{}]}}]})",
       {"Invalid projected.sources[0].serviceAccountToken.expirationSeconds",
        "Required projected.path", "Required projected.sources[1].downwardAPI",
        "Required projected.sources[1].downwardAPI.path"}},
      {R"(projected: {sources: [{serviceAccountToken: {path: ../a}}]})",
       {"Invalid projected.path"}},
      {R"(projected: {sources: [{serviceAccountToken: {path: a}}]})", {}},
      {R"(projected: {sources: [{clusterTrustBundle: {path: a}}]})", {"Warning"}},
  };
  CheckSpecCases("spec: {containers: [{name: c, image: i}], volumes: [{name: v, ", "}]}",
                 "template.spec.volumes[0].", cases);
}

TEST_CASE("the settings of a whole pod are checked, alone and against each other") {
  const std::vector<SpecCase> cases = {
      {R"(volumes: [{name: v, image: {reference: a}}], containers: [{name: c, image: i,
          volumeMounts: [{name: v, mountPath: /a}]}])",
       {}},
      {R"(volumes: [{name: v}, {name: v}], containers: [])",
       {"Duplicate volumes[1].name", "Required containers"}},
      {R"(initContainers: [{name: c, image: i, restartPolicy: Never, lifecycle: {},
          startupProbe: {}}])",
       {"Duplicate initContainers[0].name", "Forbidden initContainers[0].lifecycle",
        "Forbidden initContainers[0].startupProbe"}},
      {R"(initContainers: [{name: i, image: i, restartPolicy: Never}])", {}},
      {R"(initContainers: [{name: i, image: i, restartPolicy: Always, startupProbe: {}}])",
       {"Required initContainers[0].startupProbe"}},
      {R"(initContainers: [{name: i, image: i, resizePolicy: [{resourceName: cpu,
          restartPolicy: RestartContainer}]}])",
       {}},
      {R"(ephemeralContainers: [{name: c, targetContainerName: x, ports: [{containerPort: 1}],
          resources: {limits: {cpu: 1}}, restartPolicy: Always}])",
       {"Duplicate ephemeralContainers[0].name", "Forbidden ephemeralContainers",
        "Forbidden ephemeralContainers[0].ports", "Forbidden ephemeralContainers[0].resources",
        "NotFound ephemeralContainers[0].targetContainerName",
        "Required ephemeralContainers[0].image"}},
      {R"(restartPolicy: x, dnsPolicy: x, activeDeadlineSeconds: 0, hostname: A, subdomain: A,
          nodeName: A, serviceAccount: A)",
       {"Invalid activeDeadlineSeconds", "Invalid hostname", "Invalid nodeName",
        "Invalid serviceAccountName", "Invalid subdomain", "NotSupported dnsPolicy",
        "NotSupported restartPolicy"}},
      {R"(priorityClassName: A, runtimeClassName: '', preemptionPolicy: x, readinessGates:
          [{}], nodeSelector: {'-': '-'})",
       {"Invalid nodeSelector", "Invalid priorityClassName",
        "Invalid readinessGates[0].conditionType", "Invalid runtimeClassName",
        "NotSupported preemptionPolicy"}},
      {R"(serviceAccount: a, hostnameOverride: A, terminationGracePeriodSeconds: -1)", {"Warning"}},
      {R"(hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 1,
          hostPort: 2}]}], initContainers: [{name: i, image: i, ports: [{containerPort: 1,
          hostPort: 2}]}])",
       {"Invalid containers[0].ports[0].hostPort"}},
      {R"(hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 1}]}])", {}},
      {R"(hostUsers: false, hostNetwork: true, hostPID: true, hostIPC: true,
          shareProcessNamespace: true)",
       {"Forbidden HostIPC", "Forbidden HostPID", "Forbidden hostNetwork",
        "Invalid securityContext.shareProcessNamespace"}},
      {R"(hostNetwork: true, hostIPC: true, securityContext: {sysctls: [{name: net/a}, {name:
          kernel.shmall}, {name: A}, {}, {name: a}, {name: a}, {name: kernel.msgx}]})",
       {"Duplicate securityContext.sysctls[5].name", "Invalid securityContext.sysctls[0].name",
        "Invalid securityContext.sysctls[1].name", "Invalid securityContext.sysctls[2].name",
        "Required securityContext.sysctls[3].name"}},
      {R"(securityContext: {fsGroup: -1, supplementalGroups: [-1], fsGroupChangePolicy: x,
          supplementalGroupsPolicy: x, seLinuxChangePolicy: MountOption})",
       {"Invalid securityContext.fsGroup", "Invalid securityContext.supplementalGroups[0]",
        "NotSupported securityContext.fsGroupChangePolicy",
        "NotSupported securityContext.seLinuxChangePolicy",
        "NotSupported securityContext.supplementalGroupsPolicy"}},
      {R"(os: {name: x})", {"NotSupported os"}},
      {R"(os: {})", {"Required os.name"}},
      {R"(os: {name: linux}, securityContext: {windowsOptions: {}})",
       {"Forbidden securityContext.windowsOptions"}},
      {R"(os: {name: windows}, hostPID: true, hostUsers: true, resources: {}, securityContext:
          {runAsUser: 1, fsGroup: 1, seLinuxOptions: {}})",
       {"Forbidden hostPID", "Forbidden hostUsers", "Forbidden resources",
        "Forbidden securityContext.fsGroup", "Forbidden securityContext.runAsUser",
        "Forbidden securityContext.seLinuxOptions"}},
      {R"(dnsPolicy: None)", {"Required dnsConfig"}},
      {R"(dnsPolicy: None, dnsConfig: {searches: [A]})", {"Required dnsConfig.nameservers"}},
      {R"(dnsConfig: {nameservers: [a, 1.1.1.1, 1.1.1.1, 1.1.1.1], searches: [., _a.b_c., A],
          options: [{}]})",
       {"Invalid dnsConfig.nameservers", "Invalid dnsConfig.nameservers[0]",
        "Invalid dnsConfig.searches[2]", "Required dnsConfig.options[0]"}},
      {R"(dnsConfig: {nameservers: [01.1.1.1]})", {"Warning"}},
      {R"(dnsConfig: {nameservers: ['FD00::0:1']})", {"Warning"}},
      {R"(hostAliases: [{ip: a, hostnames: [A]}, {}])",
       {"Invalid hostAliases[0].hostnames[0]", "Invalid hostAliases[0].ip",
        "Invalid hostAliases[1].ip"}},
      {R"(imagePullSecrets: [{name: a}, {name: a}])", {"Warning"}},
      {R"(imagePullSecrets: [{name: ' a'}])", {}},
      {R"(overhead: {x: -1})", {"Invalid overhead.limits[x]"}},
      {R"(resourceClaims: [{}, {name: A, resourceClaimName: A, resourceClaimTemplateName: A},
          {name: A, resourceClaimName: a}])",
       {"Duplicate resourceClaims[2].name", "Invalid resourceClaims[0]",
        "Invalid resourceClaims[1]", "Invalid resourceClaims[1].name",
        "Invalid resourceClaims[1].resourceClaimName",
        "Invalid resourceClaims[1].resourceClaimTemplateName", "Required resourceClaims[0].name"}},
      {R"(resources: {limits: {x: 1, a.b/c: 1, ephemeral-storage: 1, pods: 1}, claims: [{name:
          a}]})",
       {"Forbidden resources.claims", "Invalid resources.limits[x]", "NotFound resources.claims[0]",
        "NotSupported resources.limits[a.b/c]", "NotSupported resources.limits[ephemeral-storage]",
        "NotSupported resources.limits[pods]"}},
      {R"(resources: {limits: {cpu: 1}, requests: {cpu: 1}}, containers: [{name: c, image: i,
          resources: {limits: {cpu: 2}, requests: {cpu: 2}}}])",
       {"Invalid resources.containers[0][cpu].limits", "Invalid resources.requests[cpu]"}},
      {R"(resources: {limits: {cpu: 4, memory: 1Gi}}, containers: [{name: c, image: i,
          resources: {limits: {cpu: 2, hugepages-2Mi: 4Mi}}}])",
       {}},
      {R"(resources: {limits: {memory: 1500m}})", {}},
      {R"(tolerations: [{}, {key: '-', value: '-'}, {operator: Exists, value: a,
          tolerationSeconds: 1}, {key: a, operator: x, effect: x}])",
       {"Invalid tolerations[0].operator", "Invalid tolerations[1].key",
        "Invalid tolerations[1].operator", "Invalid tolerations[2].effect",
        "Invalid tolerations[2].operator", "NotSupported tolerations[3].effect",
        "NotSupported tolerations[3].operator"}},
      {R"(schedulingGates: [{name: '-'}, {name: a}, {name: a}])",
       {"Duplicate schedulingGates[2]", "Invalid schedulingGates[0]"}},
      {R"(topologySpreadConstraints: [{minDomains: 0, nodeAffinityPolicy: x, nodeTaintsPolicy:
          x, matchLabelKeys: [a]}, {}])",
       {"Duplicate topologySpreadConstraints[0].{topologyKey, whenUnsatisfiable}",
        "Forbidden topologySpreadConstraints[0].matchLabelKeys",
        "Invalid topologySpreadConstraints[0].maxSkew",
        "Invalid topologySpreadConstraints[0].minDomains",
        "Invalid topologySpreadConstraints[1].maxSkew",
        "NotSupported topologySpreadConstraints[0].nodeAffinityPolicy",
        "NotSupported topologySpreadConstraints[0].nodeTaintsPolicy",
        "NotSupported topologySpreadConstraints[0].whenUnsatisfiable",
        "NotSupported topologySpreadConstraints[1].whenUnsatisfiable",
        "Required topologySpreadConstraints[0].topologyKey",
        "Required topologySpreadConstraints[1].topologyKey"}},
      {R"(topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable:
          DoNotSchedule, matchLabelKeys: [a], labelSelector: {matchLabels: {a: b}}}])",
       {}},
      {R"(topologySpreadConstraints: [{maxSkew: 1, topologyKey: '-', whenUnsatisfiable:
          DoNotSchedule}])",
       {"Warning"}},
      {R"(affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight:
          1, preference: {matchExpressions: [{key: a, operator: In, values: ['-']}]}}]}})",
       {"Warning"}},
      {R"(affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
          [{topologyKey: a}]}})",
       {"Warning"}},
      {R"(nodeSelector: {beta.kubernetes.io/os: linux})", {"Warning"}},
  };
  CheckSpecCases("spec: {containers: [{name: c, image: i}], ", "}", "template.spec.", cases);
}

TEST_CASE("the annotations that mean something on a pod are checked") {
  const std::vector<SpecCase> cases = {
      {R"(kubernetes.io/config.mirror: a, controller.kubernetes.io/pod-deletion-cost: '+1',
          seccomp.security.alpha.kubernetes.io/pod: x)",
       {"Invalid annotations.seccomp.security.alpha.kubernetes.io/pod",
        "Invalid annotations[controller.kubernetes.io/pod-deletion-cost]",
        "Invalid annotations[kubernetes.io/config.mirror]"}},
      {R"(scheduler.alpha.kubernetes.io/tolerations: '[{"operator": "x"}]',
          container.apparmor.security.beta.kubernetes.io/x: x)",
       {"Invalid annotations.scheduler.alpha.kubernetes.io/tolerations[0].operator",
        "Invalid annotations[container.apparmor.security.beta.kubernetes.io/x]",
        "NotSupported annotations.scheduler.alpha.kubernetes.io/tolerations[0].operator"}},
      {R"(container.apparmor.security.beta.kubernetes.io/c: unconfined)", {"Warning"}},
      {R"(container.seccomp.security.alpha.kubernetes.io/c: unconfined)", {"Warning"}},
      {R"(scheduler.alpha.kubernetes.io/critical-pod: '')", {"Warning"}},
  };
  CheckSpecCases("spec: {containers: [{name: c, image: i}]}, metadata: {annotations: {", "}}",
                 "template.", cases);
}

TEST_CASE("only a well-formed image whose tag is latest is always pulled") {
  const test::Cluster cluster;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a", "Always"},
      {"a:latest", "Always"},
      {"host:5000/a/b", "Always"},
      {"a:1", "IfNotPresent"},
      {"A/B", "IfNotPresent"},
      {"a@sha256:" + std::string(64, '0'), "IfNotPresent"}};
  for (const auto& [image, policy] : cases) {
    const Value created = cluster.Create(
        kPodTemplates, "{metadata: {name: a}, template: {spec: {containers: [{name: c, image: '" +
                           image + "'}]}}}");
    CHECK(
        created["template"]["spec"]["containers"].as_array().at(0)["imagePullPolicy"].as_string() ==
        policy);
  }
}

TEST_CASE("a template gets its defaults, and loses the fields of features that are off") {
  const Value created = test::Cluster().Create(kPodTemplates, R"(
    metadata: {name: a}
    template:
      spec:
        serviceAccount: robot
        hostnameOverride: other
        volumes: [{name: v}, {name: image, image: {reference: a}}]
        containers:
        - {name: c, image: 'i:1', restartPolicy: Never, lifecycle: {stopSignal: SIGHUP},
           resources: {limits: {cpu: 100u}}, volumeMounts: [{name: image, mountPath: /a}]})");
  CHECK(created["template"]["spec"] == test::Yaml(R"(
    serviceAccount: robot
    serviceAccountName: robot
    restartPolicy: Always
    terminationGracePeriodSeconds: 30
    dnsPolicy: ClusterFirst
    securityContext: {}
    schedulerName: default-scheduler
    volumes: [{name: v, emptyDir: {}}]
    containers:
    - {name: c, image: 'i:1', imagePullPolicy: IfNotPresent, resources: {limits: {cpu: 1m}},
       terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File})"));
}

}  // namespace
}  // namespace keelson
