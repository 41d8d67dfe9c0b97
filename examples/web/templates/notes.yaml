message: "To see the page: kubectl port-forward -n ${release.namespace} service/${release.name} 8080:http"
