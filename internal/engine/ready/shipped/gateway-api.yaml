# https://github.com/kubernetes-sigs/gateway-api/tree/4564255ac2c3/apis/v1
# A condition that is false with the reason Pending only says that no controller has decided yet.
health:
  - apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    failed: status.conditions.exists(c, c.type == 'Accepted' && c.status == 'False' && !(c.?reason.orValue('') in ['Pending', 'Waiting']))
    current: status.conditions.exists(c, c.type == 'Accepted' && c.status == 'True')

  # A Gateway may be accepted although one of its listeners is not.
  # Programmed is false until an address is assigned, so only the reasons that will not pass count as a failure.
  - &gateway
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    failed: >-
      ([status] + status.?listeners.orValue([])).exists(part, part.conditions.exists(c,
        (c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending')
        || (c.type == 'Programmed' && c.status == 'False' && c.reason in ['Invalid', 'AddressNotUsable'])
        || (c.type == 'Conflicted' && c.status == 'True')))
    current: >-
      status.conditions.exists(c, c.type == 'Programmed' && c.status == 'True')
      && ([status] + status.?listeners.orValue([])).all(part,
        size(part.conditions) > 0
        && part.conditions.all(c, !(c.type in ['Accepted', 'Programmed', 'ResolvedRefs']) || c.status == 'True'))
  - {<<: *gateway, kind: ListenerSet}

  # Each parent in the spec must have accepted the route. A route with no parent never gets a status.
  # A controller may leave the entry of a former parent behind, whose conditions are then of an older generation.
  - &route
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    failed: >-
      status.parents.exists(p, p.conditions.exists(c,
        (c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending')
        || (c.type == 'PartiallyInvalid' && c.status == 'True')))
    current: >-
      [status.?parents.orValue([])].all(parents,
        parents.all(p, p.conditions.all(c, !(c.type in ['Accepted', 'Programmed', 'ResolvedRefs']) || c.status == 'True'))
        && (size(parents) == 0 || parents.exists(p, size(p.conditions) > 0))
        && spec.?parentRefs.orValue([]).all(ref, parents.exists(p,
          p.?parentRef.?name.orValue(ref.name) == ref.name && p.conditions.exists(c, c.type == 'Accepted'))))
  - {<<: *route, kind: GRPCRoute}
  - {<<: *route, kind: TLSRoute}
  - {<<: *route, kind: TCPRoute}
  - {<<: *route, kind: UDPRoute}

  # A policy has no ancestors for as long as no Gateway uses its Service.
  - apiVersion: gateway.networking.k8s.io/v1
    kind: BackendTLSPolicy
    failed: >-
      status.ancestors.exists(a, a.conditions.exists(c,
        c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending'))
    current: status.?ancestors.orValue([]).all(a, a.conditions.exists(c, c.type == 'Accepted' && c.status == 'True'))

  # It has no status.
  - apiVersion: gateway.networking.k8s.io/v1
    kind: ReferenceGrant
    current: "true"
