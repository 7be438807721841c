apiVersion: v2
name: landscaper-gardenlet
description: Runs landscaper-gardenlet as a Job, or as a CronJob that repairs drift and credentials.
version: 0.1.0
kubeVersion: ">=1.31.0-0"
