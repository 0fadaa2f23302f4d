# Round 3, Python: the development server of a new Django project.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'django==5.2.*'
django-admin startproject shop .
cp urls.py shop/
python manage.py migrate
DJANGO_RUNSERVER_HIDE_WARNING=true PYTHONUNBUFFERED=1 serve python manage.py runserver --noreload "127.0.0.1:$port"
browse
stop
# Two 500s and three 404s. Each 500's traceback comes before its line and continues no warning
# or error, so it is an entry too.
expect app.log 4 3 stamps
