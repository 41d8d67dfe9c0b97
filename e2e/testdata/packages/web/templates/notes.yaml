message: ${release.name} logs at ${values.level}.
