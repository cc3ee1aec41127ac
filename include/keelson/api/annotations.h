// SPDX-License-Identifier: Apache-2.0
//
// Annotations that stand in for a field, and so are read in several places.
#pragma once

namespace keelson::api {

// Names the class of a claim or a volume, and overrides `storageClassName`.
inline constexpr char kClassAnnotation[] = "volume.beta.kubernetes.io/storage-class";

// The older form of an Ingress's `ingressClassName`.
inline constexpr char kIngressClassAnnotation[] = "kubernetes.io/ingress.class";

// The annotation that counts the changes to a DaemonSet's template. Its pods are labelled with it.
inline constexpr char kTemplateGeneration[] = "deprecated.daemonset.template.generation";

}  // namespace keelson::api
