apiVersion: v2
name: faultline
description: A Slack bot that replays a microservice incident and works out which service broke
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.23.0-0"
