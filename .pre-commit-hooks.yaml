# always_run, since a change that only deletes files names none.
- id: council-staged
  name: council (staged changes)
  description: Gate the staged changes before they are committed.
  entry: council hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

- id: council-push
  name: council (pushed commits)
  description: Gate the commits that a push sends.
  entry: council hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
