# Round 5, Java: Maven in batch mode, on a careless project, and then with a misspelled phase.
source tests/real-logs/programs/lib.sh
apt_install default-jdk-headless maven
maven=(mvn --offline --batch-mode "-Dmaven.repo.local=$WORK/repository")
cat >pom.xml <<'EOF'
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>error-mailer</artifactId>
  <version>1.0</version>
  <build><plugins><plugin><artifactId>maven-jar-plugin</artifactId></plugin></plugins></build>
</project>
EOF
"${maven[@]}" validate >>app.log 2>&1
fails "${maven[@]}" --errors misspelled
# Maven logs each line of a report as an entry, even an empty one.
level=$'^(\e\\[[0-9;]*m)*'
expect app.log "$(marks app.log "$level\[(ERROR|FATAL)\]")" "$(marks app.log "$level\[WARNING\]")" no-stamps
