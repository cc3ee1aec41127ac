// SPDX-License-Identifier: Apache-2.0
//
// The rules of apps/v1 that its fields do not declare. `old` is null for a creation.
#pragma once

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultDeployment(apps::v1::Deployment& deployment);
void ValidateDeployment(const apps::v1::Deployment& deployment, const apps::v1::Deployment* old,
                        const Field& root);
void ValidateDeploymentStatus(const apps::v1::Deployment& deployment,
                              const apps::v1::Deployment* old, const Field& root);

void DefaultReplicaSet(apps::v1::ReplicaSet& set);
void ValidateReplicaSet(const apps::v1::ReplicaSet& set, const apps::v1::ReplicaSet* old,
                        const Field& root);

void DefaultStatefulSet(apps::v1::StatefulSet& set);
void ValidateStatefulSet(const apps::v1::StatefulSet& set, const apps::v1::StatefulSet* old,
                         const Field& root);
void ValidateStatefulSetStatus(const apps::v1::StatefulSet& set, const apps::v1::StatefulSet* old,
                               const Field& root);

// The annotation that counts the changes to a DaemonSet's template. Its pods are labelled with it.
inline constexpr char kTemplateGeneration[] = "deprecated.daemonset.template.generation";
void DefaultDaemonSet(apps::v1::DaemonSet& set);
void ValidateDaemonSet(const apps::v1::DaemonSet& set, const apps::v1::DaemonSet* old,
                       const Field& root);
void ValidateDaemonSetStatus(const apps::v1::DaemonSet& set, const apps::v1::DaemonSet* old,
                             const Field& root);

void ValidateControllerRevision(const apps::v1::ControllerRevision& revision,
                                const apps::v1::ControllerRevision* old, const Field& root);

}  // namespace keelson::rules
