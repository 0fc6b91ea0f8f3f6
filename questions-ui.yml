# The form that Rancher and Artifact Hub show. Lists of entries (overrides, owners, releaseKinds, frozenFields) need YAML.
questions:
  - variable: longLivedDays
    label: Days after which data is long-lived
    group: Rules
    type: int
    default: 30
    tooltip: From this age on, deleting something irreplaceable takes consent. 0 protects it from its first day.
  - variable: backupMaxAgeHours
    label: Hours for which a snapshot counts as a backup
    group: Rules
    type: int
    default: 0
    tooltip: The delete of a PVC with a VolumeSnapshot this recent draws only a warning. 0 turns that off.
  - variable: lookups
    label: Ask the cluster
    group: General
    type: boolean
    default: true
    tooltip: Without lookups, a Helm takeover is denied too late to keep Helm's clean-up from deleting objects.
  - variable: repairHelmMarkers
    label: Repair Helm markers
    group: General
    type: boolean
    default: false
    tooltip: Add the markers that a Helm operator's object lacks.
  - variable: handOvers
    label: Hand-overs
    group: General
    type: array[
    default: []
    tooltip: Transitions that are intended everywhere, such as helm:* -> argocd:*
  # Written by `make generated`, up to the next comment.
  - variable: rules.takeover
    label: takeover
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an object is transferred to another owner of the same tool, or a conflicting tool also marks it as its own."
  - variable: rules.gitops-move
    label: gitops-move
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when an object is transferred between two Flux Kustomizations, or two Argo CD applications."
  - variable: rules.helm-markers-removed
    label: helm-markers-removed
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an object loses one of Helm's annotations, and keeps Helm's label."
  - variable: rules.helm-disowned
    label: helm-disowned
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when an object of a Helm release loses Helm's label."
  - variable: rules.helm-markers-missing
    label: helm-markers-missing
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when a Helm operator writes an object without Helm's annotations."
  - variable: rules.foreign-write
    label: foreign-write
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an operator keeps updating an object that another tool has taken over from it."
  - variable: rules.foreign-delete
    label: foreign-delete
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when a Helm release deletes an object that belongs to another owner."
  - variable: rules.multiple-controllers
    label: multiple-controllers
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an object gets a second controller."
  - variable: rules.controller-takeover
    label: controller-takeover
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when one writer replaces the controller reference that another has set."
  - variable: rules.controller-contested
    label: controller-contested
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when a Secret that cert-manager or a deploy tool manages gets a controller."
  - variable: rules.owner-scope
    label: owner-scope
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when a cluster-scoped object gains a namespaced owner."
  - variable: rules.owner-not-found
    label: owner-not-found
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an object's owner references all point to owners that do not exist."
  - variable: rules.owner-kind-unserved
    label: owner-kind-unserved
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when an owner reference names a kind or a version that the cluster does not serve."
  - variable: rules.release-move
    label: release-move
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an installed release gets another namespace, name, storage, chart or cluster."
  - variable: rules.frozen-field
    label: frozen-field
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when a field that the settings freeze changes."
  - variable: rules.release-shared
    label: release-shared
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when two release resources would manage the same Helm release."
  - variable: rules.kind-unserved
    label: kind-unserved
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when a manifest is of a kind that the cluster does not serve."
  - variable: rules.shared-delete
    label: shared-delete
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when a delete removes a CRD or a Namespace that other owners use."
  - variable: rules.data-loss
    label: data-loss
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an upgrade, a rollback or a prune deletes something irreplaceable, such as a bound PVC."
  - variable: rules.unconfirmed-delete
    label: unconfirmed-delete
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when anybody deletes something irreplaceable that is older than 30 days, without a consent."
  - variable: rules.crd-downgrade
    label: crd-downgrade
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when a CRD is replaced by an older one."
  - variable: rules.target-claimed
    label: target-claimed
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when a second resource is set to write a Secret that another one writes already."
  - variable: rules.foreign-edit
    label: foreign-edit
    group: Rules
    type: enum
    default: warn
    options: [deny, warn, "off"]
    tooltip: "Fires when kubectl changes fields that the object's owner will revert."
  - variable: rules.destructive-update
    label: destructive-update
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an update destroys something that reverting the update does not restore."
  - variable: rules.resource-in-use
    label: resource-in-use
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when something that is older than 30 days is deleted while it is still in use."
  - variable: rules.mass-delete
    label: mass-delete
    group: Rules
    type: enum
    default: deny
    options: [deny, warn, "off"]
    tooltip: "Fires when an upgrade or a prune deletes ten running workloads or more, or all of their owner's."
  # Exemptions and controllers.
  - variable: exempt.namespaces
    label: Namespaces
    group: Exemptions
    type: array[
    default: []
    tooltip: A * matches any run of characters.
  - variable: exempt.users
    label: Users
    group: Exemptions
    type: array[
    default: []
    tooltip: A * matches any run of characters.
  - variable: exempt.groups
    label: Groups
    group: Exemptions
    type: array[
    default: []
    tooltip: A * matches any run of characters.
  - variable: exempt.fieldManagers
    label: Field managers
    group: Exemptions
    type: array[
    default: []
    tooltip: A * matches any run of characters.
  - variable: exempt.kinds
    label: Kinds, as Kind.group
    group: Exemptions
    type: array[
    default: []
    tooltip: A * matches any run of characters.
  - variable: controllers.movable
    label: Movable kinds
    group: Controllers
    type: array[
    default: []
    tooltip: Any writer may move a child between two of these.
  - variable: controllers.exclusive
    label: Exclusive kinds
    group: Controllers
    type: array[
    default: []
    tooltip: Not even the same writer may move a child between two of these.
  - variable: controllers.ordinary
    label: Ordinary kinds
    group: Controllers
    type: array[
    default: []
    tooltip: Built-in movable or exclusive kinds to treat like any other.
