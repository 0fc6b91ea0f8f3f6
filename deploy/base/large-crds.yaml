# An update request contains its object twice, and the policy server accepts no request over 2 MiB. For a CRD of that size
# the API server evaluates crd-downgrade itself, with the policy's settings. CEL has no recursion and no lookups, so it does
# not compare schemas, and it allows an update whose denial would depend on a lookup. Without the policy it has no effect.
# generated/ prepends the variables builtIn, hasCopiedMarkers and builtInClaims: see crates/install/src/large_crds.rs.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ownership-guard-large-crds
spec:
  # Kubewarden's CRDs may have been deleted.
  failurePolicy: Ignore
  paramKind: {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy}
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [UPDATE]
  variables:
    - name: settings
      expression: "dyn(params.spec.?settings.orValue({}))"
    # For the version markers, the owners and the severity overrides: the user's enabled entries, and the built-in entries
    # that the user has not replaced. A key of the settings may be null.
    - name: definitions
      expression: >-
        [['versionMarkers', 'key'], ['owners', 'tool'], ['soften', 'name']].map(keys,
        [variables.settings[?keys[0]].orValue(null) == null ? dyn([]) : variables.settings[keys[0]]].map(own, {
        'own': dyn(own.filter(entry, entry.?enabled.orValue(true) != false)),
        'builtIn': dyn(variables.builtIn[keys[0]].filter(entry, own.all(other, other[keys[1]] != entry[keys[1]])))
        })[0])
    - name: overrides
      expression: "variables.settings.?overrides.orValue(null) == null ? dyn([]) : variables.settings.overrides"
    - name: handOvers
      expression: "variables.settings.?handOvers.orValue(null) == null ? dyn([]) : variables.settings.handOvers"

    # From here on, a list of two has the value for the stored CRD and that for the incoming one.
    - name: metadata
      expression: >-
        [oldObject, object].map(crd,
        {'label': dyn(crd.metadata.?labels.orValue({})), 'annotation': dyn(crd.metadata.?annotations.orValue({}))})
    - name: fieldManager
      expression: "string(request.?options.?fieldManager.orValue(''))"

    # The values of each version marker that is a release version on both CRDs.
    - name: markerVersions
      expression: >-
        (variables.definitions[0].own + variables.definitions[0].builtIn)
        .map(marker, variables.metadata.map(maps, string(maps.label[?marker.key].or(maps.annotation[?marker.key]).orValue(''))))
        .filter(pair, pair.all(text, text.matches(variables.builtIn.releaseVersionPattern)))
    # The highest served API version. Its rank is a string that sorts in Kubernetes' order of version priority.
    - name: apiVersions
      expression: >-
        [oldObject, object].map(crd, [crd.spec.versions
        .filter(version, version.served && version.name.matches(variables.builtIn.apiVersionPattern))
        .map(version, (version.name.contains('alpha') ? 'a' : version.name.contains('beta') ? 'b' : 'c')
        + version.name.findAll('[0-9]+').map(number, '000000000000000000'.substring(size(number)) + number).join('')
        + ' ' + version.name)].map(ranks, size(ranks) == 0 ? '' : ranks.max())[0])
    # [major, minor, patch, pre-release stage, pre-release number], as in src/model/version.rs.
    - name: markerRanks
      expression: >-
        variables.markerVersions[?0].orValue([]).map(text, [text.split('+')[0].find('-.*')].map(suffix,
        [(text.find('[0-9]+([.][0-9]+){1,2}') + '.0').split('.')].map(numbers, [0, 1, 2].map(index, int(numbers[index])))[0]
        + [int(variables.builtIn.stageRanks[suffix.find(variables.builtIn.stagePattern)]),
        suffix.matches(variables.builtIn.stagePattern + '[.]*[0-9]{1,18}$') ? int(suffix.find('[0-9]+')) : 0])[0])
    - name: isMarkerLower
      expression: >-
        size(variables.markerRanks) == 2 && [0, 1, 2, 3, 4].exists(index,
        variables.markerRanks[1][index] < variables.markerRanks[0][index]
        && [0, 1, 2, 3].all(higher, higher >= index || variables.markerRanks[1][higher] == variables.markerRanks[0][higher]))
    # The old and the new version of a downgrade, or [].
    - name: downgrade
      expression: >-
        variables.isMarkerLower ? variables.markerVersions[0]
        : variables.apiVersions[1] != '' && variables.apiVersions[1] < variables.apiVersions[0]
        ? variables.apiVersions.map(rank, rank.split(' ')[1]) : []

    # The user's tools are known only from the parameters, so their identities cannot be translated in advance. Each
    # claim is the tool, followed by the values of the labels and annotations that its identity mentions.
    - name: userClaims
      expression: >-
        variables.metadata.map(maps, variables.definitions[1].own.map(tool, [string(tool.tool)]
        + [tool.?identity.orValue('')].map(identity, type(identity) == list ? identity.join(' ') : type(identity) == string ? identity : '')[0]
        .findAll(variables.builtIn.markerPathPattern)
        .map(marker, string(maps[marker.split(':')[0]][?marker.split(':')[1]].orValue('')))
        .filter(value, value != '')).filter(claim, size(claim) > 1))
    - name: enabledBuiltInClaims
      expression: >-
        variables.builtInClaims.map(claims,
        claims.filter(claim, variables.definitions[1].builtIn.exists(tool, tool.tool == claim[0])))
    # The owners in the rule's order of precedence. Each is a list that starts with the tool.
    - name: owners
      expression: >-
        [0, 1].map(side, variables.enabledBuiltInClaims[side]
        .filter(claim, claim[2] == 'selfNaming' || claim[2] == 'copyable' && !variables.hasCopiedMarkers[side])
        .map(claim, dyn([claim[0], claim[1]]))
        + variables.userClaims[side].map(claim, !variables.hasCopiedMarkers[side], dyn(claim))
        + variables.enabledBuiltInClaims[side].map(claim, claim[2] == 'layer', dyn([claim[0], claim[1]]))
        + [oldObject, object][side].metadata.?ownerReferences.orValue([])
        .map(reference, reference.?controller.orValue(false), dyn(['controller', string(reference.kind)])))
    - name: specManagers
      expression: >-
        [oldObject, object].map(crd, crd.metadata.?managedFields.orValue([])
        .filter(entry, entry.?fieldsV1[?'f:spec'][?'f:versions'].hasValue()).map(entry, entry.manager))
    # Argo CD puts no marker on a CRD, and only a lookup could find its Application.
    - name: isOwnRollback
      expression: >-
        variables.owners[0][?0] == variables.owners[1][?0]
        && (size(variables.owners[0]) > 0 || variables.specManagers[0].exists(manager, manager.startsWith('argocd-')))
        && (size(variables.specManagers[0]) == 0 || (variables.fieldManager == ''
        ? variables.specManagers[1].all(manager, manager in variables.specManagers[0])
        : variables.fieldManager in variables.specManagers[0]))

    - name: handOver
      expression: "variables.downgrade.map(version, 'version:' + version)"
    - name: isAnnotated
      expression: >-
        variables.metadata.exists(maps, string(maps.annotation[?variables.builtIn.handOverAnnotation].orValue(''))
        .matches('(^|[,\\n])[ \\t\\r\\f]*\\Q' + variables.handOver.join('\\E[ \\t\\r\\f]*->[ \\t\\r\\f]*\\Q') + '\\E[ \\t\\r\\f]*($|[,\\n])'))

    # What the keys of a selector are matched against. `from` and `to` are the ends of the hand-over.
    - name: subjects
      expression: >-
        {'namespaces': dyn([]), 'users': dyn([request.userInfo.username]), 'groups': dyn(request.userInfo.?groups.orValue([])),
        'fieldManagers': dyn([variables.fieldManager]), 'kinds': dyn([variables.builtIn.crdKind]),
        'from': dyn([variables.handOver[0]]), 'to': dyn([variables.handOver[1]])}
    # Each action with the selectors of which one must match. The last match decides.
    - name: actions
      expression: >-
        [dyn({'action': dyn('deny'), 'selectors': dyn([{}])})]
        + ([dyn({'match': dyn({}), 'rules': dyn(variables.settings.?rules.orValue(null))})] + variables.overrides)
        .filter(override, override.?rules[?variables.builtIn.ruleId].orValue(null) != null)
        .map(override, dyn({'action': dyn(override.rules[variables.builtIn.ruleId]), 'selectors': dyn([override.match])}))
        + (variables.definitions[2].builtIn + variables.definitions[2].own)
        .filter(entry, [entry.?rules.orValue(null)].all(rules, rules == null || size(rules) == 0 || variables.builtIn.ruleId in rules)
        && (entry.?helmRun.orValue(false) != true || variables.owners[1][?0][?0].orValue('') == 'helm')
        && [entry.?setsLabel.orValue(null)].all(key, key == null
        || key in variables.metadata[1].label && variables.metadata[1].label[?key] != variables.metadata[0].label[?key])
        && [entry.?addsClaim.orValue(null)].all(tool, tool == null
        || variables.owners.map(owners, owners.exists(owner, owner[0] == tool)) == [false, true]))
        .map(entry, dyn({'action': dyn('warn'), 'selectors': [entry.?match.orValue(null)].map(selectors,
        type(selectors) == map ? dyn([selectors]) : selectors == null || size(selectors) == 0 ? dyn([{}]) : dyn(selectors))[0]}))
        + variables.handOvers.map(text, dyn({'action': dyn('off'), 'selectors': dyn(
        text.replace('\n', ',').split(',').filter(entry, entry.contains('->'))
        .map(entry, {'from': [entry.split('->')[0].trim()], 'to': [entry.split('->')[1].trim()]}))}))
        + [dyn({'action': dyn('off'), 'selectors': dyn(variables.subjects
        .filter(key, variables.settings.?exempt[?key].orValue(null) != null).map(key, {key: variables.settings.exempt[key]}))})]
    - name: matchingActions
      expression: >-
        variables.actions.filter(entry, entry.selectors.exists(selector, selector.all(key, selector[key] == null
        || selector[key].exists(pattern, variables.subjects[key].exists(text, text != ''
        && text.matches('(?s)^\\Q' + pattern.replace('\\E', '\\E\\\\E\\Q').replace('*', '\\E.*\\Q') + '\\E$'))))))
        .map(entry, entry.action)
    - name: isController
      expression: "request.userInfo.username in variables.builtIn.controllerUsernames"
    - name: isLarge
      expression: "size('%s%s'.format([oldObject.spec, object.spec])) >= 2000000"
  validations:
    - expression: >-
        size(variables.downgrade) == 0 || has(params.metadata.deletionTimestamp) || has(oldObject.metadata.deletionTimestamp)
        || variables.isController || variables.isOwnRollback || variables.isAnnotated
        || variables.matchingActions[size(variables.matchingActions) - 1] != 'deny' || !variables.isLarge
      reason: Forbidden
      messageExpression: >-
        '[crd-downgrade] This update replaces version ' + variables.downgrade[0] + ' of CustomResourceDefinition ' + request.name
        + ' with ' + variables.downgrade[1] + '. Its objects would lose the fields that the older schema lacks.'
        + ' To downgrade the CRD: kubectl annotate crd/' + request.name + " --overwrite ownership-guard/hand-over='"
        + variables.handOver.join(' -> ') + "'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ownership-guard-large-crds
spec:
  policyName: ownership-guard-large-crds
  paramRef: {name: ownership-guard-deletes, parameterNotFoundAction: Allow}
  validationActions: [Deny]
