apiVersion: hull/v1
name: hull-controller
version: 0.1.0
description: The controller that turns HullRelease objects into releases
