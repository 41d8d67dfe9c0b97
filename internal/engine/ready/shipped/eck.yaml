# https://github.com/elastic/cloud-on-k8s/tree/7b93383d8ec1/pkg/apis
# Yellow means that some replicas or pods are missing, which counts as in progress.
health:
  # The health may be red while changes are applied.
  - apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    inProgress: &paused >-
      status.health != 'green'
      && (metadata.annotations['eck.k8s.elastic.co/managed'] == 'false'
        || metadata.annotations['eck.k8s.elastic.co/pause-orchestration'] == 'true')
    failed: status.phase in ['Invalid', 'Stalled'] || (status.phase == 'Ready' && status.health == 'red')
    current: status.phase == 'Ready' && status.health == 'green'

  - &application
    apiVersion: kibana.k8s.elastic.co/v1
    kind: Kibana
    inProgress: *paused
    failed: status.health == 'red'
    current: status.health == 'green'
  - {<<: *application, apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent}
  - {<<: *application, apiVersion: apm.k8s.elastic.co/v1, kind: ApmServer}
  - {<<: *application, apiVersion: beat.k8s.elastic.co/v1beta1, kind: Beat}
  - {<<: *application, apiVersion: enterprisesearch.k8s.elastic.co/v1, kind: EnterpriseSearch}
  - {<<: *application, apiVersion: logstash.k8s.elastic.co/v1alpha1, kind: Logstash}
  - {<<: *application, apiVersion: maps.k8s.elastic.co/v1alpha1, kind: ElasticMapsServer}
  - {<<: *application, apiVersion: packageregistry.k8s.elastic.co/v1alpha1, kind: PackageRegistry}

  - apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1
    kind: StackConfigPolicy
    failed: status.phase in ['Invalid', 'Error', 'Conflict']
    current: status.phase == 'Ready'
